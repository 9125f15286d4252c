"""Expire, compact and vacuum."""

from datetime import date, timedelta

from keelwatch.lake.tables import TABLES
from keelwatch.stages.maintenance.compaction import compact
from keelwatch.stages.maintenance.expiry import expire
from keelwatch.stages.maintenance.vacuum import vacuum
from keelwatch.stages.run import Outcome, Run


def maintain(run: Run, history: timedelta, keep_readings_from: date | None = None) -> Outcome:
    """`history` is how far back the tables' earlier versions stay readable."""
    outcome = Outcome()
    if keep_readings_from:
        expired = expire(run, keep_readings_from, outcome)
        outcome.notes.append(f"expiry: the readings of {expired:,} engine-days removed")
    saved = 0
    run.announce("compacting and vacuuming")
    for table in TABLES:
        saved += compact(run, table, outcome)
        outcome.done += vacuum(run.lake.delta(table), history)
        run.lake.close_tables()
    outcome.notes.append(f"compaction: {saved:,} fewer files")
    outcome.notes.append(f"vacuum: {outcome.done:,} files deleted")
    return outcome
