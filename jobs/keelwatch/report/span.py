"""The days that a page shows."""

from dataclasses import dataclass
from datetime import date, timedelta

from keelwatch.lake.engine_files import midnight

DAY = timedelta(days=1)
RECENT_DAYS = 30
# Short windows shorten the charts' span, so that a night's report has a bounded cost.
_MOST_RECENT_WINDOWS = 45_000
_LEAST_RECENT_DAYS = 2


@dataclass(frozen=True)
class Span:
    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> Span:
        return cls(last - (days - 1) * DAY, last)

    def __len__(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def days(self) -> list[date]:
        return [self.first + number * DAY for number in range(len(self))]

    @property
    def start(self) -> int:
        return int(midnight(self.first).timestamp())

    @property
    def seconds(self) -> int:
        return len(self) * 86_400

    def overlaps(self, first: date, last: date) -> bool:
        return first <= self.last and self.first <= last


def charted_days(window: timedelta) -> int:
    affordable = _MOST_RECENT_WINDOWS * window // DAY
    return min(RECENT_DAYS, max(_LEAST_RECENT_DAYS, affordable))
