"""The ships and days that a command was asked for."""

from dataclasses import dataclass
from datetime import date

import pyarrow.compute as pc

from keelwatch.lake.store import of_vessels
from keelwatch_udfs.engine.errors import KeelwatchError


@dataclass(frozen=True)
class Scope:
    """`first` redoes finished days from there on; `last` leaves later days for another run."""

    vessels: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise KeelwatchError(f"--from {self.first} is after --to {self.last}. Swap them.")

    def has(self, vessel_id: str) -> bool:
        return not self.vessels or vessel_id in self.vessels

    def reaches(self, day: date) -> bool:
        return self.last is None or day <= self.last

    def redoes(self, day: date) -> bool:
        return self.first is not None and self.first <= day and self.reaches(day)

    @property
    def rows(self) -> pc.Expression:
        """Selects the scope's vessels in any table."""
        return of_vessels(self.vessels)
