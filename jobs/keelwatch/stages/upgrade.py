"""Upgrade: a lake of format 1 gets ledgers by engine, bookmarks and today's digests.

The marker first notes the version of each table to start from. Every attempt reads those, so a
killed one is simply made again.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date, datetime, timedelta

from keelwatch.config.fleet import Config
from keelwatch.lake import tables
from keelwatch.lake.declaration import Table
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import FORMAT_VERSION, Lake, Record, by_engine, by_partition
from keelwatch.planning.bookmark import Bookmark
from keelwatch.planning.history import MODEL_EVENTS, History
from keelwatch.planning.scoring import plan_day
from keelwatch.planning.settings import preparation_hash, scoring_hash, training_hash
from keelwatch.planning.sources import day_inputs, engine_days
from keelwatch.queries.bookmarks import Bookmarks
from keelwatch.queries.ledgers import events_by_engine
from keelwatch.reading.tags import TagMap
from keelwatch.stages.run import Run

# Format 1 kept each of these in one file for the fleet.
_FLEET_WIDE = (
    *(tables.FILES, tables.PREPARED_DAYS, tables.SCORED_DAYS, tables.EXPIRED_DAYS),
    *(tables.LINEAGE, tables.ALERTS, tables.ALERT_DAYS, tables.VESSEL_DAYS, tables.NOTIFICATIONS),
)
_UNCHECKED = Bookmark(settings_hash="format 1")


def upgrade(run: Run) -> None:
    lake, marker = run.lake, run.lake.marker()
    if marker["format_version"] < FORMAT_VERSION:
        versions = {table.name: lake.delta(table).version() for table in _FLEET_WIDE}
        marker |= {"format_version": FORMAT_VERSION, "upgrading": versions}
        lake.write_marker(marker)
    if not (versions := marker.pop("upgrading", None)):
        return
    run.announce(f"upgrading the lake to format {FORMAT_VERSION}")
    old = _Released(lake, versions)
    rows = {table: old.records(table) for table in _FLEET_WIDE}
    _adopt_settings(run.config, old, rows)
    for table, records in rows.items():
        lake.repartition(table, records)
    _set_bookmarks(lake, rows)
    lake.write_marker(marker)
    lake.close_tables()


class _Released:
    """The lake as the first release left it."""

    def __init__(self, lake: Lake, versions: dict[str, int]) -> None:
        self.lake, self._versions = lake, versions

    def records(self, table: Table, version: int | None = None) -> list[Record]:
        version = self._versions.get(table.name) if version is None else version
        rows = self.lake.dataset(table, version).to_table()
        return list(rows.sort_by([(name, "ascending") for name in table.key]).to_pylist())

    def changed_after(self, stage: str, table: Table) -> list[Record]:
        """Rows that came or went after the stage last finished, and so still await it."""
        ends = [
            run["started_at"] + timedelta(seconds=run["seconds"])
            for run in self.lake.records(tables.RUNS)
            if run["stage"] == stage
        ]
        now, version = self.records(table), self._version_at(table, max(ends, default=None))
        try:
            then = [] if version is None else self.records(table, version)
        except FileNotFoundError:  # vacuumed
            then = []
        before, after = ({repr(row): row for row in rows} for rows in (then, now))
        return [row for key, row in (before | after).items() if (key in before) != (key in after)]

    def _version_at(self, table: Table, at: datetime | None) -> int | None:
        # Commits are timed to the millisecond, and ops/runs by two clocks.
        latest = (at.timestamp() + 0.002) * 1000 if at else 0
        history = self.lake.delta(table).history()
        return next((int(c["version"]) for c in history if c["timestamp"] <= latest), None)

    def pending_from(self) -> tuple[dict[EngineKey, date], dict[EngineKey, date]]:
        """Each engine's first day that was still to be prepared, and still to be scored."""
        to_prepare = [
            pair
            for record in self.changed_after("prepare", tables.FILES)
            for pair in engine_days(record)
        ]
        to_score = [
            (EngineKey(row["vessel_id"], row["engine_id"]), day_of(row))
            for table, day_of in (
                (tables.PREPARED_DAYS, lambda row: row["day"]),
                (tables.LINEAGE, lambda row: row["valid_from"].date()),
                (tables.EVENTS, lambda row: row["at"].date()),
            )
            for row in self.changed_after("score", table)
            if table is not tables.EVENTS or row["kind"] in MODEL_EVENTS
        ]
        for failure in self.lake.records(tables.FAILURES):
            if failure["stage"] in ("prepare", "train", "score"):
                engine = EngineKey(failure["vessel_id"], failure["subject"])
                own = to_prepare if failure["stage"] == "prepare" else to_score
                own.append((engine, failure["day"]))
        return _firsts(to_prepare), _firsts(to_score)


def _firsts(days: list[tuple[EngineKey, date]]) -> dict[EngineKey, date]:
    return defaultdict(lambda: date.max, sorted(days, key=lambda pair: pair[1], reverse=True))


def _adopt_settings(config: Config, old: _Released, rows: dict[Table, list[Record]]) -> None:
    """Format 1's digests covered every default. Finished work gets today's, and so stays done."""
    to_prepare, to_score = old.pending_from()
    files = by_partition(tables.FILES, rows[tables.FILES])
    for ship, own in files.items():
        settings = TagMap(config, ship.vessel_id).fingerprint()
        last_used = max(own, key=lambda file: file["modified_at"])["config_hash"][: len(settings)]
        for file in own:
            file["config_hash"] = file["config_hash"].replace(last_used, settings, 1)

    scored, lineage = (by_engine(rows[table]) for table in (tables.SCORED_DAYS, tables.LINEAGE))
    events, scoring = events_by_engine(old.lake), scoring_hash(config)
    for engine, prepared in by_engine(rows[tables.PREPARED_DAYS]).items():
        days, own = [row["day"] for row in prepared], files[EngineKey(engine.vessel_id)]
        inputs = day_inputs(engine, own, days, preparation_hash(config, engine))
        for row in prepared:
            if row["input_hash"] and row["day"] < to_prepare[engine]:
                row["input_hash"] = inputs[row["day"]].digest
        training = training_hash(config, engine)
        for model in lineage[engine]:
            model["config_hash"] = training
        history = History(engine, prepared, scored[engine], lineage[engine], events[engine])
        inherited = None
        for row in history.scored:
            plan = plan_day(history, row["day"], scoring)
            if plan and row["input_hash"] and row["day"] < to_score[engine]:
                row["input_hash"] = plan.fingerprint(inherited)
            inherited = row["state_hash"]


def _set_bookmarks(lake: Lake, rows: dict[Table, list[Record]]) -> None:
    """Each stage checks each engine's whole ledger once, and finds what was pending."""
    bookmarks = Bookmarks(lake)
    bookmarks.score.clear()
    for engine in {engine for file in rows[tables.FILES] for engine, _ in engine_days(file)}:
        bookmarks.prepare[engine] = _UNCHECKED
    for engine, days in by_engine(rows[tables.PREPARED_DAYS]).items():
        last_at = max(filter(None, (day["last_at"] for day in days)), default=None)
        bookmarks.prepare[engine] = replace(_UNCHECKED, through=days[-1]["day"], last_at=last_at)
    for engine, days in by_engine(rows[tables.VESSEL_DAYS]).items():
        overdue = max((day["day"] for day in days if day["status"] == "no_data"), default=None)
        bookmarks.publish[engine] = Bookmark(expected_through=overdue)
    bookmarks.save()
