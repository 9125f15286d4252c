"""The lake as the driver sees it: table snapshots, commits, and the small fleet-wide tables."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from deltalake import DeltaTable, Schema, write_deltalake
from deltalake.transaction import AddAction, RemoveAction
from pyarrow import fs

from keelwatch.config.location import Location
from keelwatch.lake.declaration import ENGINE_KEY, Table
from keelwatch.lake.engine_files import Change, DataFile, EngineFiles, EngineKey
from keelwatch.lake.tables import TABLES
from keelwatch_udfs.engine.errors import KeelwatchError

FORMAT_VERSION = 1
_MARKER = "keelwatch.json"

Record = dict[str, Any]
EVERYTHING = pc.scalar(True)


class Lake:
    def __init__(self, uri: str | Path) -> None:
        self.root = Location.parse(uri)
        self._open_tables: dict[str, DeltaTable] = {}
        self._records: dict[str, tuple[int, list[Record]]] = {}
        # Raises once this run has lost its lock. Every commit starts from `delta`, which asks.
        self.check_lock: Callable[[], None] = lambda: None

    def create(self) -> Lake:
        """Make whatever is missing. The marker comes last, so a killed attempt is finished."""
        marker, names = self.root / _MARKER, [table.name for table in TABLES]
        made = self._read_marker().get("tables", []) if marker.exists() else []
        if set(names) - set(made):
            for table in TABLES:
                DeltaTable.create(
                    self.uri(table),
                    table.schema,
                    mode="ignore",
                    partition_by=list(ENGINE_KEY) if table.by_engine else None,
                    description=table.description,
                    configuration={"delta.checkpointInterval": "20"},
                    storage_options=self.root.delta_options,
                )
            draft = self.root / f".{_MARKER}"
            draft.write(json.dumps({"format_version": FORMAT_VERSION, "tables": names}).encode())
            draft.filesystem.move(draft.arrow_path, marker.arrow_path)
        return self

    def check(self) -> Lake:
        if not (self.root / _MARKER).exists():
            raise KeelwatchError(
                f"There is no Keelwatch lake at {self.root}. Check --lake, or run `keelwatch run`."
            )
        self._read_marker()
        return self

    def _read_marker(self) -> Record:
        marker: Record = json.loads((self.root / _MARKER).read())
        if (version := marker["format_version"]) > FORMAT_VERSION:
            raise KeelwatchError(
                f"The lake at {self.root} has format {version}, and this Keelwatch reads up to "
                f"format {FORMAT_VERSION}. Upgrade Keelwatch."
            )
        return marker

    def uri(self, table: Table) -> str:
        folder = self.root / table.name
        return Path(folder.path).as_uri() if folder.is_local else str(folder)

    def delta(self, table: Table) -> DeltaTable:
        """The latest snapshot."""
        self.check_lock()
        if table.name in self._open_tables:
            self._open_tables[table.name].update_incremental()
        else:
            self._open_tables[table.name] = DeltaTable(
                self.uri(table), storage_options=self.root.delta_options
            )
        return self._open_tables[table.name]

    def dataset(self, table: Table, as_of: datetime | None = None) -> ds.Dataset:
        """The table for Arrow or DuckDB to scan, as it is or as it was."""
        folder, snapshot = self.root / table.name, self.delta(table)
        if as_of:
            del self._open_tables[table.name]
            snapshot.load_as_version(as_of)
            if next(iter(snapshot.history(1)))["timestamp"] > as_of.timestamp() * 1000:
                raise KeelwatchError(
                    f"The log of {table.name} starts after {as_of}. Ask for later."
                )
        files = fs.SubTreeFileSystem(folder.arrow_path, folder.filesystem)
        return snapshot.to_pyarrow_dataset(filesystem=files)

    def read(self, table: Table, where: pc.Expression | None = None) -> pa.Table:
        return self.dataset(table).to_table(filter=where)

    def records(self, table: Table, where: pc.Expression | None = None) -> list[Record]:
        """In key order. Callers share the records of one version, and must not change them."""
        order = [(name, "ascending") for name in table.key]
        if where is not None and not where.equals(EVERYTHING):
            return list(self.read(table, where).sort_by(order).to_pylist())
        version = self.delta(table).version()
        if self._records.get(table.name, (None,))[0] != version:
            self._records[table.name] = version, self.read(table).sort_by(order).to_pylist()
        return list(self._records[table.name][1])

    def engine_files(self, table: Table) -> Callable[[EngineKey], EngineFiles]:
        """A snapshot of a table that is partitioned by engine, to look engines up in."""
        actions = pa.table(self.delta(table).get_add_actions(flatten=True))
        wanted = ["path", "size_bytes", "num_records", "min.day", "max.day"]
        wanted += [f"partition.{name}" for name in ENGINE_KEY]
        columns = [
            actions[name].to_pylist() if name in actions.column_names else [None] * len(actions)
            for name in wanted
        ]
        files: dict[EngineKey, list[DataFile]] = defaultdict(list)
        for path, size, rows, first, last, *key in zip(*columns, strict=True):
            engine = EngineKey(*key)
            files[engine].append(
                DataFile(engine, unquote(path), size, rows, first or date.min, last or date.max)
            )
        folder = self.root / table.name
        return lambda engine: EngineFiles(table, folder, engine, tuple(files.get(engine, ())))

    def commit(self, table: Table, changes: Iterable[Change]) -> None:
        """Publish the files that tasks wrote, for the whole fleet in one transaction."""
        change = Change.total(changes)
        if not change.added and not change.removed:
            return
        delta = self.delta(table)
        known = {field.name for field in delta.schema().fields}
        written = {name for file in change.added for name in file.columns}
        if new := table.extra_fields(written - known):
            delta.alter.add_columns(Schema.from_arrow(pa.schema(new)).fields)
        now = int(time.time() * 1000)
        actions: list[AddAction | RemoveAction] = [
            AddAction(f.path, f.size, f.engine._asdict(), now, True, f.statistics)
            for f in change.added
        ]
        actions += [
            RemoveAction(f.path, True, now, f.size, f.engine._asdict()) for f in change.removed
        ]
        delta.create_write_transaction(actions, "append", delta.schema(), list(ENGINE_KEY))

    def append(self, table: Table, records: list[Record]) -> None:
        if records:
            write_deltalake(self.delta(table), table.from_records(records), mode="append")

    def put(self, table: Table, records: list[Record], remove: pc.Expression | None = None) -> None:
        """In a fleet-wide table, set the rows with these keys, after dropping those to `remove`.

        These tables are small, and rewriting one keeps it in a single file.
        """
        old, new = self.read(table).cast(table.schema), table.from_records(records)
        kept = old if remove is None else old.filter(~pc.coalesce(remove, False))
        key = list(table.key)
        places = kept.select(key).append_column("place", pa.array(range(len(kept)), pa.int64()))
        untouched = places.join(new.select(key), key, join_type="left anti")["place"]
        order = [(name, "ascending") for name in key]
        rows = pa.concat_tables([kept.take(untouched), new]).sort_by(order)
        if not rows.equals(old.sort_by(order)):
            write_deltalake(self.delta(table), rows, mode="overwrite")


def of_vessels(vessels: Sequence[str] | None) -> pc.Expression:
    """Selects these vessels' rows in any table, or every row if none is named."""
    return pc.field("vessel_id").isin(list(vessels)) if vessels else EVERYTHING


def by_engine(records: Iterable[Record]) -> dict[EngineKey, list[Record]]:
    grouped: dict[EngineKey, list[Record]] = defaultdict(list)
    for record in records:
        grouped[EngineKey(record["vessel_id"], record["engine_id"])].append(record)
    return grouped
