"""Commits to several tables that stand or fall together.

Delta has no such transaction. So the changes are noted first, and if the run is killed among
its commits, the next one makes the rest before it looks at anything else.
"""

import json
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import date

from keelwatch.lake.engine_files import Change, DataFile, EngineKey
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import table_named
from keelwatch.lake.transaction import APPLICATION, ConflictError

_JOURNAL = "unfinished.json"


def commit_together(lake: Lake, changes: Mapping[str, Iterable[Change]]) -> None:
    """By the tables' names, in the order of their commits."""
    totals = {name: Change.total(own) for name, own in changes.items()}
    totals = {name: change for name, change in totals.items() if not change.is_empty}
    if not totals:
        return
    mark = time.time_ns()
    noted = {name: [_noted(c.added), _noted(c.removed)] for name, c in totals.items()}
    lake.check_lock()
    (lake.root / _JOURNAL).write_whole(json.dumps([mark, noted], default=str).encode())
    for name, change in totals.items():
        lake.commit(table_named(name), [change], mark)
    (lake.root / _JOURNAL).delete()


def finish_commits(lake: Lake, tell: Callable[[str], None]) -> None:
    if not (lake.root / _JOURNAL).exists():
        return
    mark, noted = json.loads((lake.root / _JOURNAL).read())
    try:
        for name, (added, removed) in noted.items():
            if lake.delta(table_named(name)).transaction_version(APPLICATION) != mark:
                change = Change([_file(*f) for f in added], [_file(*f) for f in removed])
                if not all((lake.root / name / file.path).exists() for file in change.added):
                    raise ConflictError
                lake.commit(table_named(name), [change], mark)
    except ConflictError:
        tell(
            f"The last run stopped among its commits, and another writer has changed {name} since. "
            "Its files are read again. If it was a `keelwatch withdraw`, give that again."
        )
    (lake.root / _JOURNAL).delete()


def _noted(files: list[DataFile]) -> list[tuple[object, ...]]:
    return [(f.engine, f.path, f.size, f.rows, f.first_day, f.last_day, f.columns) for f in files]


def _file(
    engine: list[str], path: str, size: int, rows: int, first: str, last: str, columns: list[str]
) -> DataFile:
    days = date.fromisoformat(first), date.fromisoformat(last)
    return DataFile(EngineKey(*engine), path, size, rows, *days, tuple(columns))
