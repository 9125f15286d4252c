"""The columns of a ship's export: each tag, and what truly lies behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from keelwatch_udfs.simulation import tags
from keelwatch_udfs.simulation.parts import Part
from keelwatch_udfs.simulation.sensors import SENSORS, WITHOUT_CHANNEL
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.styles import TagWriter


@dataclass(frozen=True)
class Column:
    tag: str
    unit: str | None  # as logged
    engine_id: str | None  # None if it is the whole ship's
    family: str
    part: Part | None

    @property
    def channel(self) -> str | None:
        if self.family in WITHOUT_CHANNEL:
            return None
        return self.part.channel(self.family) if self.part else self.family


def columns_of(ship: Ship) -> list[Column]:
    """In the logger's order."""
    writer = TagWriter(ship)
    columns = []
    for engine, family, part in _points(ship):
        tag, unit = writer.write(engine, family, part)
        columns.append(Column(tag, unit, engine.engine_id if engine else None, family, part))
    if ship.style == "default":
        columns.sort(key=lambda column: column.family in tags.PITCH_DRIVE_TAGS)
    return columns


def column_tagged(ship: Ship, tag: str) -> Column:
    for column in columns_of(ship):
        if column.tag == tag:
            return column
    raise ValueError(f"A fault is on the tag {tag!r}, which {ship.vessel_id} lacks.")


def _points(ship: Ship) -> Iterator[tuple[Engine | None, str, Part | None]]:
    for engine in ship.engines:
        for kind, neighbours in groupby(engine.sensors, lambda family: SENSORS[family].part_of):
            families = list(neighbours)
            for part in engine.parts(kind) if kind else [None]:
                yield from ((engine, family, part) for family in families)
    yield from ((None, family, None) for family in ship.sensors)
