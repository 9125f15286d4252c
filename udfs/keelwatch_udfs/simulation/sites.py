"""Where on an engine a fault can sit."""

from dataclasses import dataclass

from keelwatch_udfs.simulation.columns import Column
from keelwatch_udfs.simulation.faults import KINDS
from keelwatch_udfs.simulation.parts import Part
from keelwatch_udfs.simulation.ship import Engine
from keelwatch_udfs.simulation.visibility import DRIFTS, SHOWN_BY

_SYSTEM_OF_SENSOR = {
    "fuel_inlet_press_bar": "fuel",
    "lube_oil_inlet_press_bar": "lube",
    "turbo_oil_outlet_temp_c": "lube",
}


@dataclass(frozen=True)
class Site:
    """An engine gets one fault per system, so that each can be told apart."""

    system: str
    sizes: tuple[float, float]
    part: Part | None = None
    tag: str | None = None


def sites_of(kind: str, engine: Engine, columns: list[Column]) -> list[Site]:
    system, sizes = KINDS[kind].system, KINDS[kind].sizes
    if system == "tag":
        return [
            Site(
                _system(column.part, _SYSTEM_OF_SENSOR.get(family, "air")),
                DRIFTS[family] if kind == "sensor_drift" else sizes,
                column.part,
                column.tag,
            )
            for family in SHOWN_BY[kind]
            for column in columns
            if column.family == family and column.engine_id == engine.engine_id
        ]
    parts = [part for part_kind in KINDS[kind].sits_on for part in engine.parts(part_kind)]
    if kind == "turbocharger_bearing":
        system = _SYSTEM_OF_SENSOR["turbo_oil_outlet_temp_c"]
    return [Site(_system(part, system), sizes, part) for part in parts] or [Site(system, sizes)]


def _system(part: Part | None, otherwise: str) -> str:
    return f"cylinder {part.name}" if part and part.kind == "cylinder" else otherwise
