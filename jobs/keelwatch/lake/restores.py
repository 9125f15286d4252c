"""After a RESTORE, a table no longer holds what the ledgers say, so it gets those rows back.

They come from the table's own log, which also serves for archived files and expired readings.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from keelwatch.lake.declaration import Table
from keelwatch.lake.engine_files import Change
from keelwatch.lake.log import version_before_restore
from keelwatch.lake.snapshot import Snapshot
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import EVENTS, FAILURES, RUNS, TABLES

# No ledger vouches for these, so restoring one is its owner's to decide.
_FREE = (EVENTS, FAILURES, RUNS)


def redo_restored(lake: Lake, tell: Callable[[str], None]) -> None:
    for table in (table for table in TABLES if table not in _FREE):
        if (version := version_before_restore(lake.delta(table))) is not None:
            tell(
                f"{table.name} was restored to an earlier version, which the other tables do not "
                "match, so its later changes are made again. `keelwatch withdraw` takes data out."
            )
            _bring_back(lake, table, version, tell)
        lake.close_tables()


def _bring_back(lake: Lake, table: Table, version: int, tell: Callable[[str], None]) -> None:
    if not table.partition or not lake.delta(table).metadata().partition_columns:
        lake.repartition(table, lake.dataset(table, version).to_table())
        return
    folder = lake.root / table.name
    then = lake.delta_at(table, version)
    wanted, current = Snapshot(table, folder, then), lake.engine_files(table)
    change = current.change_to(wanted, {*wanted.engines, *current.engines})
    lost = {file for file in change.added if not (folder / file.path).exists()}
    if lost:
        first = max(date(1970, 1, 1), min(file.first_day for file in lost))
        tell(
            f"VACUUM has deleted {len(lost):,} of the files that {table.name} had. Make their "
            f"rows again with `keelwatch run --from {first}`."
        )
    columns = tuple(field.name for field in then.schema().fields)
    added = [replace(file, columns=columns) for file in change.added if file not in lost]
    lake.transact(table, Change(added, change.removed))
