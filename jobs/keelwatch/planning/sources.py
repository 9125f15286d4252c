"""What the ledger of files says about an engine's days, and which of them need preparing."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from itertools import product

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import EngineKey
from keelwatch_udfs.engine.digests import digest

_DAY = timedelta(days=1)
# For this long after a channel's last value, its absence is reported.
_MISSED_FOR = timedelta(days=30)
# So a day's inputs follow from the files of this long before it.
LOOK_BACK = _MISSED_FOR + _DAY


@dataclass(frozen=True)
class DayInputs:
    digest: str
    expected: tuple[str, ...] = ()  # the channels of this day's files and of recent ones
    disorder: dict[str, Counter[str]] = field(default_factory=dict)

    @property
    def announced(self) -> dict[str, Counter[str]]:
        """Each expected channel, with its counts of repeated and backward times."""
        return {name: Counter() for name in self.expected} | self.disorder


def engine_days(record: Record) -> Iterator[tuple[EngineKey, date]]:
    """Where a file may have rows."""
    for engine_id, day in product(record.get("engine_ids") or (), record.get("days") or ()):
        yield EngineKey(record["vessel_id"], engine_id), day


def with_rows(files: list[Record]) -> list[Record]:
    """Less the versions that a later one has grown over, whose rows have gone to that."""
    by_id = {file["file_id"]: file for file in files}

    def is_outgrown(file: Record) -> bool:
        later = by_id.get(file["replaced_by"])
        if not later or not later["days"]:
            return False
        return bool(later["first_at"] <= file["first_at"] and file["last_at"] <= later["last_at"])

    return [file for file in files if file["days"] and not is_outgrown(file)]


def day_inputs(
    engine: EngineKey, files: list[Record], prepared: Iterable[date], settings_hash: str
) -> dict[date, DayInputs]:
    """For each day that has files or was prepared, in time order."""
    sources: dict[date, list[Record]] = defaultdict(list)
    for file in files:
        if engine.engine_id in (file["engine_ids"] or ()):
            for day in file["days"] or ():
                sources[day].append(file)
    inputs, seen = {}, dict[str, date]()
    for day in sorted({*sources, *prepared}):
        own, eve = sources.get(day, []), sources.get(day - _DAY, [])
        current = [file for file in own if not file["replaced_by"]]
        seen = {listing: last for listing, last in seen.items() if day - last <= _MISSED_FOR}
        seen |= {file["channels"]: day for file in current}
        expected = _channels(frozenset(seen), engine.engine_id) if own else ()
        inputs[day] = DayInputs(
            digest(settings_hash, _versions(own), _versions(eve), *expected),
            expected,
            _disorder(current, engine.engine_id, day),
        )
    return inputs


def is_final(day: date, expired: set[date]) -> bool:
    """Preparing it from what is left would wipe or thin its silver, and then its gold."""
    return day in expired or day - _DAY in expired


def _versions(files: list[Record]) -> list[str]:
    return [f"{f['file_id']} {f['config_hash']} {f['status']} {f['replaced_by']}" for f in files]


def _disorder(files: list[Record], engine_id: str, day: date) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {}
    for row in (row for file in files for row in file["disorder"] or ()):
        if row["day"] == day and row["engine_id"] in (None, engine_id):
            found = {name: row[name] or 0 for name in ("duplicate_times", "backward_times")}
            counts.setdefault(row["channel"], Counter()).update(found)
    return counts


@cache
def _channels(listings: frozenset[str], engine_id: str) -> tuple[str, ...]:
    pairs = (pair for listing in listings for pair in json.loads(listing))
    return tuple(sorted({channel for owner, channel in pairs if owner in (None, engine_id)}))
