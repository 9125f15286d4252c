"""Which faults a fleet gets, where on the engine, how large, and when."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from keelwatch_udfs.simulation.columns import columns_of
from keelwatch_udfs.simulation.faults import KINDS, Fault
from keelwatch_udfs.simulation.generators import plan_switchboard
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.signals import DAY, Stream
from keelwatch_udfs.simulation.sites import Site, sites_of
from keelwatch_udfs.simulation.timetable import Timetable
from keelwatch_udfs.simulation.visibility import can_show
from keelwatch_udfs.simulation.voyage import plan_voyage

SMALL_SHARE_OF_RANGE = 0.1
REPAIR_CHANCE = 0.5
EITHER_SIGN = ("sensor_drift", "fuel_meter_drift")


class FaultPlanner:
    """Collects one engine's faults."""

    def __init__(self, ship: Ship, engine: Engine, healthy_days: int, *, small: bool) -> None:
        self.ship = ship
        self._engine = engine
        self._columns = columns_of(ship)
        self._rng = ship.generator_for(engine, Stream.FAULTS)
        self._share_of_range = SMALL_SHARE_OF_RANGE if small else 1.0
        voyage = plan_voyage(ship)
        switchboard = plan_switchboard(ship, voyage.passages)
        self.timetable = Timetable(ship, engine, voyage, switchboard, healthy_days * DAY)
        self._used_systems: set[str] = set()
        self.faults: list[Fault] = []

    def free_sites(self, kind: str) -> list[Site]:
        sites = sites_of(kind, self._engine, self._columns)
        return [site for site in sites if site.system not in self._used_systems]

    def visible_sites(self, kind: str) -> list[Site]:
        """The free sites where the sensors can show this fault before the run ends."""
        if not self.timetable.onsets_in_time(KINDS[kind].growth_days[0] * DAY).size:
            return []
        sites = self.free_sites(kind)
        return [site for site in sites if can_show(self.ship, self._engine, kind, site.part)]

    def add(self, kind: str, sites: list[Site]) -> None:
        rng, time_at = self._rng, self.ship.time_at
        site = sites[rng.integers(len(sites))]
        self._used_systems.add(site.system)
        mildest, worst = site.sizes
        size = mildest + (worst - mildest) * self._share_of_range * rng.random()
        if kind in EITHER_SIGN:
            size *= rng.choice([-1, 1])
        started_s, full_s = self._onset_and_full_size(kind)
        ended_s = self.timetable.repair(full_s) if rng.random() < REPAIR_CHANCE else None
        self.faults.append(
            Fault(
                kind=kind,
                started_at=time_at(started_s),
                full_at=time_at(full_s),
                size=round(float(size), 2),
                cylinder=site.part.cylinder if site.part else None,
                tag=site.tag,
                ended_at=None if ended_s is None else time_at(ended_s),
                engine_id=self._engine.engine_id,
                component=site.part.label if site.part and not site.part.cylinder else None,
            )
        )

    def _onset_and_full_size(self, kind: str) -> tuple[float, float]:
        """Leave running time at full size; in a short span, start at once and grow fast."""
        fastest_s, slowest_s = (days * DAY for days in KINDS[kind].growth_days)
        for growth_s in (self._rng.uniform(fastest_s, slowest_s), fastest_s):
            if (early_enough := self.timetable.onsets_in_time(growth_s)).size:
                started_s = self._rng.choice(early_enough)
                return started_s, started_s + growth_s
        return self.timetable.onsets_s[0], self.timetable.onsets_s[0] + fastest_s


def deal_in_order(planners: list[FaultPlanner], deck: Sequence[str], per_engine: int) -> None:
    """First faults follow the deck; later ones keep the counts even."""
    running = [planner for planner in planners if planner.timetable.onsets_s.size]
    dealt: Counter[str] = Counter()
    for round_number in range(per_engine):
        for position, planner in enumerate(running):
            in_order = [deck[position % len(deck)]]
            kinds = sorted(deck, key=dealt.__getitem__) if round_number else in_order
            kind = next(filter(planner.free_sites, kinds), None)
            if kind is None:
                raise ValueError(
                    f"{planner.ship.vessel_id} has no cylinder or system left for another fault. "
                    "Lower faults_per_ship or allow more kinds."
                )
            planner.add(kind, planner.free_sites(kind))
            dealt[kind] += 1


def deal_visible(planners: list[FaultPlanner], deck: Sequence[str], per_engine: int) -> None:
    """Each engine gets the least dealt of the faults that it can show, while there is one."""
    # Among equals, a fault that few engines can show goes first, or it might never be dealt.
    hosts = {kind: sum(bool(p.visible_sites(kind)) for p in planners) for kind in deck}
    dealt: Counter[str] = Counter()
    for _ in range(per_engine):
        for planner in planners:
            kinds = sorted(deck, key=lambda kind: (dealt[kind], 2 * hosts[kind] > len(planners)))
            if kind := next(filter(planner.visible_sites, kinds), None):
                planner.add(kind, planner.visible_sites(kind))
                dealt[kind] += 1


def with_faults(fleet: list[Ship], planners: list[FaultPlanner]) -> list[Ship]:
    faults: dict[str, list[Fault]] = {ship.vessel_id: [] for ship in fleet}
    for planner in planners:
        faults[planner.ship.vessel_id] += planner.faults
    return [
        replace(ship, faults=tuple(sorted(faults[ship.vessel_id], key=lambda f: f.started_at)))
        for ship in fleet
    ]
