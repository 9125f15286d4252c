"""What is true of a simulated ship, for judging what is found in its logs."""

from collections.abc import Sequence

import pandas as pd

from keelwatch_udfs.simulation.columns import column_tagged, columns_of
from keelwatch_udfs.simulation.faults import KINDS, Fault
from keelwatch_udfs.simulation.generators import plan_switchboard
from keelwatch_udfs.simulation.runs import turning_spans
from keelwatch_udfs.simulation.sensors import SENSORS
from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import DAY
from keelwatch_udfs.simulation.voyage import plan_voyage

_TIME = "datetime64[ns, UTC]"
TRUTH_TYPES = {
    "vessel_id": "string",
    "engine_id": "string",
    "fault": "string",
    "cylinder": "Int64",
    "tag": "string",
    "started_at": _TIME,
    "full_at": _TIME,
    "ended_at": _TIME,
    "size": "float64",
    "unit": "string",
    "component": "string",
}
SPAN_TYPES = {"engine_id": "string", "started_at": _TIME, "ended_at": _TIME}


def truth_table(ships: Sequence[Ship]) -> pd.DataFrame:
    """One row per fault."""
    rows = [_fault_row(ship, fault) for ship in ships for fault in ship.faults]
    return pd.DataFrame(rows, columns=list(TRUTH_TYPES), dtype=object).astype(TRUTH_TYPES)


def tag_table(ship: Ship) -> pd.DataFrame:
    """One row per tag, with None where it has no engine, no channel or no unit."""
    rows = [(c.tag, c.engine_id, c.channel, c.unit) for c in columns_of(ship)]
    return pd.DataFrame(rows, columns=["tag", "engine_id", "channel", "unit"], dtype=object)


def running_spans(ship: Ship) -> pd.DataFrame:
    """One row from each start of an engine to its stop, idling and manoeuvres included."""
    voyage, end_s = plan_voyage(ship), ship.days * DAY
    switchboard = plan_switchboard(ship, voyage.passages)
    rows = [
        (engine.engine_id, ship.time_at(max(started_s, 0)), ship.time_at(min(stopped_s, end_s)))
        for engine in ship.engines
        for started_s, stopped_s in turning_spans(engine, voyage, switchboard)
        if started_s < end_s
    ]
    return pd.DataFrame(rows, columns=list(SPAN_TYPES), dtype=object).astype(SPAN_TYPES)


def _fault_row(ship: Ship, fault: Fault) -> dict[str, object]:
    engine_id, unit = fault.engine_id, KINDS[fault.kind].unit
    part = ship.engine(engine_id).part_with(fault)
    if fault.tag is not None:
        column = column_tagged(ship, fault.tag)
        engine_id, part = column.engine_id or engine_id, column.part
        if unit == "K" and (own_unit := SENSORS[column.family].unit) not in ("°C", None):
            unit = str(own_unit)
    return vars(fault) | {
        "vessel_id": ship.vessel_id,
        "engine_id": engine_id,
        "fault": fault.kind,
        "cylinder": part.cylinder if part else None,
        "component": part.label if part else None,
        "unit": unit,
    }
