"""Upgrade: a lake of format 1 gets its ledgers by engine, and bookmarks. No row changes.

The marker first notes the version of each table to start from. Every attempt reads those, so a
killed one is simply made again.
"""

from dataclasses import replace

import pyarrow.compute as pc

from keelwatch.lake import tables
from keelwatch.lake.configuration import AT_UPGRADE
from keelwatch.lake.declaration import ENGINE_KEY
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import FORMAT_VERSION, Lake, of_vessels
from keelwatch.planning.bookmark import Bookmark
from keelwatch.planning.verdicts import as_judged, latest_verdicts
from keelwatch.queries.bookmarks import Bookmarks
from keelwatch.stages.run import Run

# Format 1 kept each of these in one file for the fleet.
_FLEET_WIDE = (
    *(tables.FILES, tables.PREPARED_DAYS, tables.SCORED_DAYS, tables.EXPIRED_DAYS),
    *(tables.LINEAGE, tables.ALERTS, tables.ALERT_DAYS, tables.VESSEL_DAYS, tables.NOTIFICATIONS),
)
# No settings have this digest, so each stage checks the whole ledger once for what was pending.
_UNCHECKED = Bookmark(settings_hash="format 1")
_OWES_DIGESTS = "owes_digests"


def upgrade(run: Run) -> None:
    lake, marker = run.lake, run.lake.marker()
    if marker["format_version"] < FORMAT_VERSION:
        versions = {
            table.name: lake.delta(table).version() for table in (*_FLEET_WIDE, tables.EVENTS)
        }
        marker |= {"format_version": FORMAT_VERSION, "upgrading": versions}
        marker[_OWES_DIGESTS] = True
        lake.write_marker(marker)
    if not (versions := marker.pop("upgrading", None)):
        return
    run.announce(f"upgrading the lake to format {FORMAT_VERSION}")
    for done, table in enumerate(_FLEET_WIDE, start=1):
        lake.repartition(
            table, table.completed(lake.dataset(table, versions[table.name]).to_table())
        )
        run.advance(done / len(_FLEET_WIDE))
    _complete_events(lake, versions[tables.EVENTS.name])
    _set_bookmarks(lake)
    lake.write_marker(marker)
    lake.close_tables()


def owes_digests(lake: Lake) -> bool:
    return _OWES_DIGESTS in lake.marker()


def inherit_digests(run: Run) -> None:
    """Format 1 did not remember its digests, so the first run with a config works them out."""
    marker = run.lake.marker()
    if marker.pop(_OWES_DIGESTS, False):
        ships = [ship.vessel_id for ship in run.lake.engine_files(tables.FILES).engines]
        run.digests.inherit(ships, list(Bookmarks(run.lake).prepare))
        remembered = {"digests": run.remembered_digests, AT_UPGRADE: run.config.text or "{}"}
        run.lake.write_marker(marker | remembered)


def _complete_events(lake: Lake, version: int) -> None:
    """Format 1 did not keep the size of a dismissed alert, so its size at the upgrade stands in."""
    events = tables.EVENTS.completed(lake.dataset(tables.EVENTS, version).to_table()).to_pylist()
    ships = of_vessels(sorted({event["vessel_id"] for event in events}))
    alerts = {a["alert_id"]: a for a in lake.records(tables.ALERTS, ships)} if events else {}
    for alert_id, event in latest_verdicts(events, alerts.values()).items():
        event |= as_judged(alerts[alert_id])
    lake.repartition(tables.EVENTS, tables.EVENTS.from_records(events))


def _set_bookmarks(lake: Lake) -> None:
    bookmarks, key = Bookmarks(lake), list(ENGINE_KEY)
    bookmarks.score.clear()
    for engine in lake.engine_files(tables.READINGS).engines:
        bookmarks.prepare[engine] = _UNCHECKED
    prepared = lake.dataset(tables.PREPARED_DAYS).to_table([*key, "day", "last_at"])
    for row in prepared.group_by(key).aggregate([("day", "max"), ("last_at", "max")]).to_pylist():
        bookmarks.prepare[EngineKey.of(row)] = replace(
            _UNCHECKED, through=row["day_max"], last_at=row["last_at_max"]
        )
    # Format 1 kept the last day that it had expected only as its last day of silence.
    silent = lake.dataset(tables.VESSEL_DAYS).to_table(["day"], pc.field("status") == "no_data")
    for engine in lake.engine_files(tables.VESSEL_DAYS).engines:
        bookmarks.publish[engine] = Bookmark(expected_through=pc.max(silent["day"]).as_py())
    bookmarks.save()
