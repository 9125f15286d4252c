"""The task that enters one ship's parsed files in its ledger: what each adds and replaces."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import pyarrow.compute as pc

from keelwatch.config.location import Location
from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import Change, DataFile, EngineFiles, EngineKey
from keelwatch.lake.tables.bronze import NO_ENGINE
from keelwatch.planning.sources import engine_days
from keelwatch.planning.withdrawals import Withdrawals
from keelwatch.queries.sources import files_between
from keelwatch.stages.ingest.landing import list_files
from keelwatch.stages.ingest.merge import Rules
from keelwatch.stages.ingest.parse import Parsed

_READ_ALIKE = ("status", "channels", "unmapped_tags", "config_hash")


@dataclass(frozen=True)
class EntryJob:
    folder: Location
    ledger: EngineFiles
    withdrawals: EngineFiles
    parsed: dict[str, Parsed]  # by path, in the order of their landing


@dataclass(frozen=True)
class Entered:
    change: Change
    fragments: dict[EngineKey, dict[date, list[DataFile]]]  # new rows, for each day that changes
    rules: Rules
    changed_from: dict[EngineKey, date]
    rejected: dict[str, str]


def enter(job: EntryJob) -> Entered:
    rows = job.ledger.read()
    hashes = [parsed.record.get("content_hash", "") for parsed in job.parsed.values()]
    is_related = pc.field("path").isin(list(job.parsed)) | pc.field("content_hash").isin(hashes)
    known = job.ledger.records(rows.filter(is_related))
    ledger = VesselLedger(known, job.folder)
    for parsed in job.parsed.values():
        ledger.take(parsed)

    changed = [ledger.records[file_id] for file_id in sorted(ledger.changed)]
    changed_from: dict[EngineKey, date] = {}
    for record in [*changed, *(old for old in known if old["file_id"] in ledger.changed)]:
        for engine, day in engine_days(record):
            if engine.engine_id != NO_ENGINE:
                changed_from[engine] = min(day, changed_from.get(engine, day))
    days = {day for fragments in ledger.fragments.values() for day in fragments}
    others = job.ledger.records(files_between(rows, min(days), max(days))) if days else []
    current = filter(None, map(ledger.current, job.parsed))
    records = {record["file_id"]: record for record in others} | ledger.records
    rules = Rules.of(records.values(), days, Withdrawals(job.withdrawals.records()))
    return Entered(
        job.ledger.put(changed),
        dict(ledger.fragments),
        replace(rules, dropped=ledger.dropped, successors=ledger.successors),
        changed_from,
        {record["path"]: record["reason"] for record in current if record["status"] == "rejected"},
    )


class VesselLedger:
    def __init__(self, records: list[Record], folder: Location) -> None:
        """`records` has at least those that share a path or a content with the files to take."""
        self._folder = folder
        self.records = {record["file_id"]: record for record in records}
        self.changed: set[str] = set()
        self.dropped: set[str] = set()
        self.successors: dict[str, str] = {}
        self.fragments: dict[EngineKey, dict[date, list[DataFile]]] = defaultdict(dict)
        self._versions: dict[str, list[str]] = defaultdict(list)
        self._copies: dict[str, list[str]] = defaultdict(list)
        for record in records:
            self._index(record)

    @cached_property
    def _landed(self) -> set[str]:
        return set(list_files(self._folder))

    def _index(self, record: Record) -> None:
        self._versions[record["path"]].append(record["file_id"])
        self._copies[record["content_hash"]].append(record["file_id"])

    def current(self, path: str) -> Record | None:
        versions = (self.records[file_id] for file_id in self._versions.get(path, ()))
        return next((record for record in versions if record["replaced_by"] is None), None)

    def take(self, parsed: Parsed) -> None:
        new, file_id = parsed.record, parsed.record["file_id"]
        old = self.records.get(file_id)
        if old is None:
            self._index(new)
        elif old["replaced_by"] is None:
            new = {**new, "landed_at": old["landed_at"]}
        # A rejection keeps the days of an earlier reading, whose rows stay in the lake.
        self._set(file_id, new)
        if "status" not in new:
            return
        earlier = [self.records[i] for i in self._versions[new["path"]] if i != file_id]
        for version in earlier:
            if version["replaced_by"] is None:
                self._set(version["file_id"], {"replaced_by": file_id})
        if new["status"] == "rejected":
            return

        self._drop(old or new)
        self.successors |= {version["file_id"]: file_id for version in earlier}
        if not parsed.is_named_by_path or (old and old["status"] == "duplicate"):
            self._supersede_moved_copies(new)
        if not earlier and (original := self._original_of(new)):
            rows = new["rows_stored"] + new["rows_duplicate"]
            reason = f"the same content as {original['path']}"
            counts = {"rows_stored": 0, "rows_duplicate": rows, "days": [], "engine_ids": []}
            self._set(file_id, {"status": "duplicate", "reason": reason, **counts})
            return
        for fragment in parsed.fragments:
            self.fragments[fragment.engine].setdefault(fragment.first_day, []).append(fragment)

    def _set(self, file_id: str, values: Record) -> None:
        self.records[file_id] = self.records.get(file_id, {}) | values
        self.changed.add(file_id)

    def _drop(self, record: Record) -> None:
        self.dropped.add(record["file_id"])
        for engine, day in engine_days(record):
            self.fragments[engine].setdefault(day, [])

    def _supersede_moved_copies(self, new: Record) -> None:
        """A file renamed earlier left its rows under the old name, read with the old settings."""
        for other in (self.records[i] for i in self._copies[new["content_hash"]]):
            is_stale = other["replaced_by"] is None and other["config_hash"] != new["config_hash"]
            if is_stale and other["path"] not in self._landed:
                self._set(other["file_id"], {"replaced_by": new["file_id"]})
                self._drop(other)

    def _original_of(self, new: Record) -> Record | None:
        """An earlier file with the same content, read to the same channels in the same way."""
        for file_id in self._copies[new["content_hash"]]:
            other = self.records[file_id]
            alike = all(other.get(key) == new[key] for key in _READ_ALIKE)
            if alike and file_id != new["file_id"] and other["replaced_by"] is None:
                return other
        return None
