"""How the pages write names, dates and numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from keelwatch.report.span import Span
from keelwatch_udfs.engine.profile import Profile

MISSING = "–"
# In order of need.
STATUSES = {
    "alert": "Alert",
    "failed": "Failed",
    "no_data": "No data",
    "unwatched": "Unwatched",
    "learning": "Learning",
    "ok": "OK",
    "idle": "Idle",
}


@dataclass(frozen=True)
class Name:
    label: str
    unit: str


def name_of(signal: str, profile: Profile, among: Iterable[str] = ()) -> Name:
    """A channel, the mean of a family, or a channel's spread. `among` are the engine's others."""
    channel = profile.signal(signal, among)
    label = channel.label if channel else signal.replace("_", " ")
    return Name(label[:1].upper() + label[1:], channel.unit if channel else "")


def day(when: date | None) -> str:
    return f"{when.day} {when:%b %Y}" if when else MISSING


def moment(when: datetime | None) -> str:
    return f"{day(when)}, {when:%H:%M} UTC" if when else MISSING


def period(span: Span) -> str:
    return day(span.last) if len(span) == 1 else f"{day(span.first)} to {day(span.last)}"


def number(value: float | None, digits: int = 3) -> str:
    """To `digits` significant figures, without rounding a whole part."""
    if value is None or not math.isfinite(value):
        return MISSING
    magnitude = math.floor(math.log10(abs(value))) if value else digits
    return f"{value:,.{min(6, max(0, digits - 1 - magnitude))}f}".replace("-", "−")


def percent(share: float | None) -> str:
    """Only all of it reads 100%, and only none of it 0%."""
    if share is None or not math.isfinite(share):
        return MISSING
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 - 1e-6 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def causes(diagnosis: str) -> list[str]:
    return diagnosis.split("; ")


def checks(advice: str) -> list[str]:
    return [f"{sentence}." for sentence in advice.removesuffix(".").split(". ")]
