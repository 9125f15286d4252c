"""Removing old second-level readings, while their silver and gold stay."""

from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow.compute as pc

from keelwatch.lake.engine_files import Change, EngineFiles, days_between
from keelwatch.lake.snapshot import Snapshot
from keelwatch.lake.tables import EXPIRED_DAYS, OVERLAPS, READINGS
from keelwatch.lake.tables.bronze import NO_ENGINE
from keelwatch.planning.bookmark import BEGINNING, Bookmark
from keelwatch.planning.sources import is_final
from keelwatch.queries.bookmarks import Bookmarks
from keelwatch.queries.sources import Sources, sources_of
from keelwatch.spark.tasks import Failed
from keelwatch.stages.run import Outcome, Run

_DAY = timedelta(days=1)
# The ledger comes first: after a kill, no day lacks its readings without prepare knowing.
_WRITTEN = (EXPIRED_DAYS, READINGS, OVERLAPS)


@dataclass(frozen=True)
class ExpiryJob:
    sources: Sources
    readings: tuple[EngineFiles, ...]
    settings_hash: str
    bookmark: Bookmark
    keep_from: date


@dataclass(frozen=True)
class Expired:
    changes: list[Change]
    days: int
    waiting: int  # old days that are still to be prepared


def expire(run: Run, keep_from: date, outcome: Outcome) -> int:
    """Gives the number of engine-days newly expired. Days from `keep_from` on stay redoable."""
    sources, stored = sources_of(run.lake), list(map(run.lake.engine_files, _WRITTEN[1:]))
    jobs = {
        engine: ExpiryJob(
            sources(engine, BEGINNING),
            tuple(files(engine) for files in stored),
            run.digests.preparation(engine),
            bookmark,
            keep_from,
        )
        for engine, bookmark in Bookmarks(run.lake).prepare.items()
    }
    results, done = run.tasks("expiring old readings", expire_engine, list(jobs.values())), []
    for engine, result in zip(jobs, results, strict=True):
        if isinstance(result, Failed):
            outcome.fail("maintain", *engine, None, f"expiring old readings: {result.reason}")
        else:
            done.append(result)
    done.append(Expired([Change(), *(_old_of_no_engine(s, keep_from) for s in stored)], 0, 0))
    for i, table in enumerate(_WRITTEN):
        run.lake.commit(table, [result.changes[i] for result in done])
    if waiting := sum(result.waiting for result in done):
        outcome.notes.append(
            f"expiry: {waiting:,} old engine-days are kept until they are prepared with this config"
        )
    return sum(result.days for result in done)


def expire_engine(job: ExpiryJob) -> Expired:
    sources, before = job.sources, job.sources.expired_days()
    outdated = sources.outdated(BEGINNING, job.settings_hash, job.bookmark.redoes)
    pending = {day for day in outdated if not is_final(day, before)}
    finished = set(sources.prepared.read(columns=["day"])["day"].to_pylist()) - pending
    # A day is the next one's lead-in, so it goes only once that is old and finished too.
    due = {day for day in finished if day + _DAY in finished and day + _DAY < job.keep_from}
    new = due - before
    ledger = sources.expired.replace(new, [EXPIRED_DAYS.from_records([{"day": d} for d in new])])
    removals = [_without_days(stored, before | new) for stored in job.readings]
    return Expired([ledger, *removals], len(new), sum(day < job.keep_from for day in pending))


def _old_of_no_engine(stored: Snapshot, keep_from: date) -> Change:
    """Nothing is prepared from these, so a file goes as soon as all its days are old."""
    ships = (stored(key) for key in stored.engines if key.engine_id == NO_ENGINE)
    return Change(removed=[f for ship in ships for f in ship.files if f.last_day < keep_from])


def _without_days(stored: EngineFiles, days: set[date]) -> Change:
    change = Change()
    for file in (file for file in stored.files if file.touches(days)):
        if file.last_day < date.max and days_between(file.first_day, file.last_day) <= days:
            change.removed.append(file)
            continue
        rows = stored.read_file(file)
        kept = rows.filter(~pc.field("day").isin(sorted(days)))
        if len(kept) < len(rows):
            change.removed.append(file)
            change.added += [stored.write(kept)] if len(kept) else []
    return change
