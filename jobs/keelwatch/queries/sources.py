"""The ledgers that say which of an engine's days need preparing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.lake.engine_files import EngineFiles, EngineKey
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import EXPIRED_DAYS, FILES, PREPARED_DAYS, WITHDRAWALS
from keelwatch.planning.sources import LOOK_BACK, DayInputs, day_inputs
from keelwatch.planning.withdrawals import Withdrawals
from keelwatch.queries.ledgers import records_from

_NEEDED = [
    *("file_id", "config_hash", "content_hash", "status", "replaced_by"),
    *("engine_ids", "days", "channels", "disorder"),
]


@dataclass(frozen=True)
class Sources:
    files: EngineFiles
    prepared: EngineFiles
    expired: EngineFiles
    withdrawals: EngineFiles

    def outdated(
        self, since: date, settings_hash: str, redoes: Callable[[date], bool]
    ) -> dict[date, DayInputs]:
        """Days whose files, lead-in or settings differ from those that they were prepared with."""
        rows = self.files.read(columns=_NEEDED)
        recent = files_between(rows, since - LOOK_BACK)
        done = {row["day"]: row["input_hash"] for row in records_from(self.prepared, since)}
        files = Withdrawals(self.withdrawals.records()).remaining(self.files.records(recent))
        inputs = day_inputs(self.prepared.engine, files, done, settings_hash)
        return {
            day: own
            for day, own in inputs.items()
            if day >= since and (done.get(day) != own.digest or redoes(day))
        }

    def expired_days(self) -> set[date]:
        return set(self.expired.read()["day"].to_pylist())


def sources_of(lake: Lake) -> Callable[[EngineKey, date], Sources]:
    """For looking at an engine's days from a day on."""
    tables = FILES, PREPARED_DAYS, EXPIRED_DAYS, WITHDRAWALS
    files, prepared, expired, withdrawals = map(lake.engine_files, tables)

    def of_engine(engine: EngineKey, since: date) -> Sources:
        recent = expired(engine).reaching(since - LOOK_BACK)
        ship = EngineKey(engine.vessel_id)
        return Sources(files(ship), prepared(engine), recent, withdrawals(ship))

    return of_engine


def files_between(rows: pa.Table, first: date, last: date = date.max) -> pa.Table:
    """Those rows of bronze/files that have any day from the first to the last."""
    lists = rows["days"].combine_chunks()
    days = lists.flatten()
    is_within = pc.and_(pc.greater_equal(days, first), pc.less_equal(days, last))
    return rows.take(pc.unique(pc.list_parent_indices(lists).filter(is_within)))
