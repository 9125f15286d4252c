"""What the lake's small tables say about the fleet over the report's span."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.config.fleet import Config
from keelwatch.lake.declaration import ENGINE_KEY
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake, Record, by_engine
from keelwatch.lake.tables import ALERT_DAYS, ALERTS, EVENTS, LINEAGE, VESSEL_DAYS
from keelwatch.queries.overview import engine_statuses, is_open
from keelwatch.report.data.changes import Change, changes_in
from keelwatch.report.span import RECENT_DAYS, Span, charted_days
from keelwatch.report.words import STATUSES
from keelwatch.stages.run import Scope
from keelwatch_udfs.alerting.episodes import SEVERITIES
from keelwatch_udfs.engine.profile import Profile


@dataclass(frozen=True)
class Engine:
    key: EngineKey
    profile: Profile
    span: Span  # of its charts
    latest: Record  # its last row of gold/vessel_days
    last_data: date | None
    days: list[Record]  # its rows in the fleet's span
    alerts: list[Record]  # open at some time in the fleet's span, the most pressing first
    changes: list[Change]
    models: list[Record]
    events: list[Record]

    @property
    def open_alerts(self) -> list[Record]:
        return [alert for alert in self.alerts if is_open(alert)]

    @property
    def silent_days(self) -> int | None:
        """Days since its last data; None if it has never sent any."""
        return (self.latest["day"] - self.last_data).days if self.last_data else None


@dataclass(frozen=True)
class Fleet:
    span: Span
    engines: list[Engine]  # in order of need
    alert_owners: dict[str, str]  # the ship of every alert there has been


def load_fleet(lake: Lake, config: Config, scope: Scope) -> Fleet:
    known = lake.dataset(VESSEL_DAYS).to_table([*ENGINE_KEY, "day"])
    span = _span(known["day"], scope)
    beginnings = by_engine(known.group_by(list(ENGINE_KEY)).aggregate([("day", "min")]).to_pylist())
    in_span = (pc.field("day") >= span.first) & (pc.field("day") <= span.last)
    days = by_engine(lake.records(VESSEL_DAYS, in_span))
    standing = {alert["alert_id"]: alert for alert in lake.records(ALERTS)}
    snapshots = by_engine(_snapshots(lake, standing, span))
    models, events = by_engine(lake.records(LINEAGE)), by_engine(lake.records(EVENTS))
    engines = []
    for status in engine_statuses(lake, last=scope.last):
        key, heard = EngineKey(status["vessel_id"], status["engine_id"]), status["last_data"]
        # A silent engine's charts show the last that was heard of it.
        recent = Span.ending(heard or span.last, charted_days(config.window))
        recent = Span(
            min(max(recent.first, beginnings[key][0]["day_min"]), recent.last), recent.last
        )
        engines.append(
            Engine(
                key,
                config.profile(*key),
                span if scope.first else recent,
                {name: status[name] for name in ("day", "status", "reason")},
                heard,
                days[key],
                _as_they_stood(snapshots[key], standing),
                changes_in(snapshots[key]),
                [model for model in models[key] if model["valid_from"].date() <= span.last],
                sorted(events[key], key=lambda event: event["recorded_at"]),
            )
        )
    owners = {alert_id: alert["vessel_id"] for alert_id, alert in standing.items()}
    return Fleet(span, sorted(engines, key=_need), owners)


def _span(days: pa.ChunkedArray, scope: Scope) -> Span:
    """The span asked for, or the recent one, within the days that the lake knows."""
    today = datetime.now(UTC).date()
    earliest, latest = (known or today for known in pc.min_max(days).as_py().values())
    # One ship's wrong clock must not carry the whole report into the future.
    last = min(latest, scope.last or max(today, earliest))
    first = scope.first or Span.ending(last, RECENT_DAYS).first
    return Span(min(max(first, earliest), last), last)


def _snapshots(lake: Lake, standing: dict[str, Record], span: Span) -> list[Record]:
    wanted = [
        alert_id
        for alert_id, alert in standing.items()
        if alert["ended_at"] is None or alert["ended_at"].date() >= span.first
    ]
    if not wanted:
        return []
    return lake.records(
        ALERT_DAYS, pc.field("alert_id").isin(wanted) & (pc.field("day") <= span.last)
    )


def _as_they_stood(snapshots: list[Record], standing: dict[str, Record]) -> list[Record]:
    """Each alert at the end of the span, with today's verdict."""
    latest = {row["alert_id"]: row for row in snapshots}
    alerts = [row | {"verdict": standing[i]["verdict"]} for i, row in latest.items()]
    return sorted(alerts, key=lambda a: (is_open(a), _weight(a), a["raised_at"]), reverse=True)


def _weight(alert: Record) -> int:
    return SEVERITIES.index(alert["severity"]) + 1


def _need(engine: Engine) -> tuple[int, int, int, EngineKey]:
    """The overview's order, but by the alerts as they stood on the span's last day."""
    worst = max(map(_weight, engine.open_alerts), default=0)
    status = list(STATUSES).index(engine.latest["status"])
    return -worst, -len(engine.open_alerts), status, engine.key
