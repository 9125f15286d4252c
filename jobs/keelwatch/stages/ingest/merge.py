"""The task that makes one row per instant out of a day that several files contribute to.

Each file's own rows stay recoverable: by `file_id` in the readings, in bronze/overlaps once
files share an instant, or in bronze/withdrawn. So a file can be corrected, read again or
withdrawn without touching the others.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import Change, DataFile, EngineFiles, with_day
from keelwatch.lake.tables import OVERLAPS, READINGS, WITHDRAWN
from keelwatch.planning.withdrawals import Withdrawals
from keelwatch.reading.readings import FILE, TIME, combine, pack, unpack

MERGED = (OVERLAPS, WITHDRAWN, READINGS)


@dataclass(frozen=True)
class Rules:
    """Whose rows count, among one ship's files. They go by their ids."""

    precedence: dict[date, dict[str, int]]  # each day's files, ranked: the last to land wins
    withdrawals: Withdrawals
    withdrawn: set[str]
    dropped: set[str] = field(default_factory=set)  # all their stored rows go
    successors: dict[str, str] = field(default_factory=dict)  # new versions, by the old

    @classmethod
    def of(cls, files: Iterable[Record], days: set[date], withdrawals: Withdrawals) -> Self:
        ranks: dict[date, dict[str, int]] = {day: {} for day in days}
        ordered = sorted(files, key=lambda file: (file["landed_at"], file["path"], file["file_id"]))
        for rank, file in enumerate(ordered):
            for day in days.intersection(file.get("days") or ()):
                ranks[day][file["file_id"]] = rank
        return cls(ranks, withdrawals, {f["file_id"] for f in ordered if withdrawals.has_file(f)})

    def on(self, days: Collection[date]) -> Self:
        return replace(self, precedence={day: self.precedence[day] for day in days})

    def withdraws_from(self, day: date) -> bool:
        return self.withdrawals.touches(day) or not self.withdrawn.isdisjoint(self.precedence[day])


@dataclass(frozen=True)
class MergeJob:
    stored: tuple[EngineFiles, ...]  # of MERGED
    fragments: dict[date, list[DataFile]]  # new rows, for each day to be merged
    rules: Rules


def merge(job: MergeJob) -> list[Change]:
    """The changes to MERGED."""
    readings = job.stored[-1]
    changes = [files.replace(job.fragments.keys(), [], fold=False) for files in job.stored]
    for day, fragments in job.fragments.items():
        shared, old = _stored_parts(job.stored, day)
        new = [unpack(readings.read_file(fragment)) for fragment in fragments]
        parts = [_not_replaced(part, new, job.rules) for part in old] + new
        ranks = job.rules.precedence[day]
        parts = sorted(filter(len, parts), key=lambda p: (ranks.get(_source(p), -1), _source(p)))
        parts = [combine(list(pieces)) for _, pieces in groupby(parts, _source)]
        kept, set_aside = _split(parts, job.rules)
        merged = [combine(kept)] if kept else []
        # A day that was in overlaps stays there: it is committed first, and must stand alone.
        is_shared = shared or sum(map(len, merged)) < sum(map(len, kept))
        written = kept if is_shared else [], set_aside, merged
        for files, change, own in zip(job.stored, changes, written, strict=True):
            change.added += [files.write(with_day(pack(rows), day)) for rows in own]
    return changes


def rows_by_file(stored: tuple[EngineFiles, ...], day: date) -> dict[str, pa.Table]:
    """Each file's own rows of that day, from the tables of MERGED."""
    parts = sorted(_stored_parts(stored, day)[1], key=_source)
    return {source: combine(list(pieces)) for source, pieces in groupby(parts, _source)}


def _stored_parts(stored: tuple[EngineFiles, ...], day: date) -> tuple[bool, list[pa.Table]]:
    """Also whether the day is in overlaps."""
    overlaps, withdrawn, readings = stored
    shared = _by_file(overlaps, day)
    return bool(shared), (shared or _by_file(readings, day)) + _by_file(withdrawn, day)


def _source(part: pa.Table) -> str:
    return str(part[FILE][0].as_py())


def _by_file(table: EngineFiles, day: date) -> list[pa.Table]:
    stored = [table.only([file]).read([day]) for file in table.files if file.touches([day])]
    return [
        unpack(rows.filter(pc.equal(rows[FILE], file_id)))
        for rows in stored
        for file_id in rows[FILE].unique()
    ]


def _not_replaced(old: pa.Table, new: list[pa.Table], rules: Rules) -> pa.Table:
    """A new version of a file replaces only the instants that it holds."""
    source = _source(old)
    if source in rules.dropped:
        return old.slice(0, 0)
    for part in new:
        if _source(part) == rules.successors.get(source):
            old = old.filter(pc.invert(pc.is_in(old[TIME], part[TIME])))
    return old


def _split(parts: list[pa.Table], rules: Rules) -> tuple[list[pa.Table], list[pa.Table]]:
    """The rows that count, and those that are withdrawn."""
    if not rules.withdrawals.records:
        return parts, []
    is_out = pc.field(FILE).isin(pa.array(rules.withdrawn, pa.string()))
    for since, until in rules.withdrawals.spans:
        is_out |= (pc.field(TIME) >= since) & (pc.field(TIME) < until)
    kept, set_aside = ([part.filter(side) for part in parts] for side in (~is_out, is_out))
    return list(filter(len, kept)), list(filter(len, set_aside))
