"""The fleet that `keelwatch demo` shows."""

from dataclasses import replace
from datetime import timedelta

from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.planning import plan_mixed_fleet
from keelwatch_udfs.simulation.scheduling import FaultPlanner
from keelwatch_udfs.simulation.ship import Ship

DEMO_DAYS = 45
_SEED = 0
# Engine, fault, component, size, first day, and days of growth. The dual-fuel ship stays
# healthy, to show that its changes of mode raise nothing.
_FAULTS: dict[str, list[tuple[str, str, str | None, float, int, float]]] = {
    "tanker": [
        ("ME1", "bearing_overheating", "Main bearing 5", 27, 40, 0.5),
        ("DG2", "lube_oil_filter_clogged", None, -0.5, 35, 2),
    ],
    "ferry": [
        ("ME1", "exhaust_valve_leak", "Cylinder B3", 45, 36, 2),
        ("ME2", "turbocharger_bearing", "TC2", 12, 37, 2),
    ],
    "dual-fuel": [],
}


def plan_demo_fleet() -> list[Ship]:
    """A slow tanker with three generators, a ferry and a dual-fuel ship."""
    ships = plan_mixed_fleet(len(_FAULTS), DEMO_DAYS, _SEED, faulty_share=0)
    return [
        replace(ship, vessel_id=name, faults=tuple(_planted(ship, *fault) for fault in faults))
        for ship, (name, faults) in zip(ships, _FAULTS.items(), strict=True)
    ]


def _planted(
    ship: Ship,
    engine_id: str,
    kind: str,
    component: str | None,
    size: float,
    day: int,
    growth_days: float,
) -> Fault:
    timetable = FaultPlanner(ship, ship.engine(engine_id), day, small=False).timetable
    started_at = ship.time_at(timetable.onsets_s[0])
    full_at = started_at + timedelta(days=growth_days)
    return Fault(kind, started_at, full_at, size, engine_id=engine_id, component=component)
