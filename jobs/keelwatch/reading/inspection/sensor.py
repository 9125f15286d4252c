"""One of a ship's tags, with all that is known about it while a draft is made."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from keelwatch.reading.inspection.catalogue import Candidate
from keelwatch.reading.inspection.sample import SeenTag
from keelwatch.reading.inspection.wording import Wording
from keelwatch_udfs.engine.units import conversion


@dataclass(eq=False)
class Sensor:
    tag: str
    logged_unit: str | None  # as the file states it beside the tag
    seen: SeenTag
    wording: Wording
    engine_id: str | None
    candidates: list[Candidate] = field(default_factory=list)
    running_values: np.ndarray = field(default_factory=lambda: np.empty(0))
    match: Candidate | None = None
    unit: str | None = None  # stated or inferred, once it has a match
    is_guest: bool = False  # it does not name the engine that it is given to
    is_misfit: bool = False  # its values rule out what its words say
    remark: str = ""

    @property
    def kind(self) -> str | None:
        return self.match.channel.name if self.match else None

    @property
    def likeness(self) -> tuple[object, ...]:
        """The same for this sensor on sister engines and sibling parts."""
        return (self.engine_id or "").rstrip("0123456789"), self.wording.terms, self.wording.unit

    def in_stored_unit(self) -> np.ndarray:
        scale, offset = conversion(self.unit, self.match.channel.unit if self.match else "")
        return self.running_values * scale + offset

    def refuse(self, remark: str) -> None:
        self.match, self.remark = None, remark


def by_engine(sensors: Iterable[Sensor]) -> dict[str, list[Sensor]]:
    engines: dict[str, list[Sensor]] = {}
    for sensor in sensors:
        if sensor.engine_id:
            engines.setdefault(sensor.engine_id, []).append(sensor)
    return engines
