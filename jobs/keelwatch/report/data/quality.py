"""silver/data_quality, summed up for each channel over a span."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date

from keelwatch.lake.declaration import Record
from keelwatch_udfs.preparation.quality import GRADES

_LEAST_SHOWN = 5


@dataclass(frozen=True)
class Quality:
    channel: str
    coverage: float
    out_of_range: float | None
    unchanged_hours: float | None
    implausible_hours: float | None
    disordered_times: float | None
    grade: str | None  # of its worst day
    troubled_days: int
    finding: str | None  # of the latest such day
    found_on: date | None
    alike: int = 0  # other channels that it stands for


def quality_by_channel(rows: list[Record]) -> list[Quality]:
    """The worst first. Days on which nothing at all was logged do not count."""
    grouped = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["day"]):
        grouped[row["channel"]].append(row)
    days = len({row["day"] for row in rows})
    channels = [_summed(channel, own, days) for channel, own in grouped.items()]
    return sorted(channels, key=lambda q: (-_rank(q.grade), round(q.coverage, 2), q.channel))


def telling_first(channels: list[Quality]) -> tuple[list[Quality], list[Quality]]:
    """One channel for each finding, since a gap in the log hits them all; and the rest."""
    groups = defaultdict(list)
    for own in channels:
        groups[(own.finding, own.found_on) if own.finding else own.channel].append(own)
    firsts = [replace(first, alike=len(others)) for first, *others in groups.values()]
    shown = firsts[: max(_LEAST_SHOWN, sum(own.troubled_days > 0 for own in firsts))]
    names = {own.channel for own in shown}
    return shown, [own for own in channels if own.channel not in names]


def _rank(grade: str | None) -> int:
    return GRADES.index(grade) if grade in GRADES else -1


def _summed(channel: str, rows: list[Record], days: int) -> Quality:
    def total(*names: str) -> float | None:
        known = [row[name] for row in rows for name in names if row[name] is not None]
        return sum(known) if known else None

    worst = max(reversed(rows), key=lambda row: _rank(row["grade"]))
    return Quality(
        channel,
        (total("coverage") or 0) / days,
        total("out_of_range"),
        total("unchanged_hours"),
        total("implausible_hours"),
        total("duplicate_times", "backward_times"),
        worst["grade"],
        sum(row["grade"] not in (None, "good") for row in rows),
        worst["finding"],
        worst["day"] if worst["finding"] else None,
    )
