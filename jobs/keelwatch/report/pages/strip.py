"""One engine's row of the ship-by-day status map."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby

from keelwatch.lake.declaration import Record
from keelwatch.queries.overview import BLIND
from keelwatch.report.span import Span
from keelwatch.report.words import STATUSES, period

# Over a longer span, like days are joined, which keeps a year of a large fleet light.
_MOST_SINGLE_DAYS = 45
_SCALE_MARKS = 4


@dataclass(frozen=True)
class Cell:
    status: str  # `none` before the engine's first data, and on days not yet scored
    days: int
    title: str


def strip(days: list[Record], span: Span) -> list[Cell]:
    rows, joins = {row["day"]: row for row in days}, len(span) > _MOST_SINGLE_DAYS

    def likeness(day: date) -> tuple[str, str | None, date | None]:
        row = rows.get(day, {"status": "none", "reason": None})
        return row["status"], row["reason"], None if joins else day

    cells = []
    for (status, reason, _), alike in groupby(span.days, likeness):
        run = list(alike)
        title = f"{period(Span(run[0], run[-1]))}: {STATUSES.get(status, 'No status')}"
        cells.append(Cell(status, len(run), f"{title}, {reason}" if reason else title))
    return cells


def blind_spells(days: list[Record]) -> list[tuple[Span, Record]]:
    """Each run of days that were not watched for one reason, with its first; the latest first."""
    runs = [list(run) for _, run in groupby(days, lambda row: (row["status"], row["reason"]))]
    return [
        (Span(run[0]["day"], run[-1]["day"]), run[0])
        for run in reversed(runs)
        if run[0]["status"] in BLIND
    ]


def scale(span: Span) -> list[tuple[date, int]]:
    """Days to label, each with the number of days up to the next."""
    step = -(-len(span) // _SCALE_MARKS)
    return [(span.days[i], min(step, len(span) - i)) for i in range(0, len(span), step)]
