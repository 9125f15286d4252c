"""What an engine's ledgers say about it over the report's span."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import pyarrow.compute as pc

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.tables import ALERT_DAYS, ALERTS, LINEAGE, VESSEL_DAYS
from keelwatch.planning.scope import Scope
from keelwatch.queries.overview import BY_NEED, is_open, with_outgrown
from keelwatch.report.data.changes import Change, changes_in
from keelwatch.report.data.sources import Sources
from keelwatch.report.span import RECENT_DAYS, Span
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.engine.severity import SEVERITIES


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


@dataclass(frozen=True)
class Showing:
    """What is to be shown of an engine, beyond its tables."""

    span: Span  # the fleet's
    scope: Scope
    charted_days: int
    profile: Profile
    events: list[Record]


def fleet_span(earliest: date | None, latest: date | None, scope: Scope) -> Span:
    """The span asked for, or the recent one, within the days that the lake knows."""
    today = datetime.now(UTC).date()
    earliest, latest = earliest or today, latest or today
    # One ship's wrong clock must not carry the whole report into the future.
    last = min(latest, scope.last or max(today, earliest))
    first = scope.first or Span.ending(last, RECENT_DAYS).first
    return Span(min(max(first, earliest), last), last)


def load_engine(sources: Sources, showing: Showing) -> Engine | None:
    span, stored, day = showing.span, sources.files(VESSEL_DAYS), pc.field("day")
    statuses = stored.read().filter(day <= (showing.scope.last or date.max)).sort_by("day")
    if not len(statuses):
        return None
    heard = pc.max(statuses.filter(pc.field("coverage") > 0)["day"]).as_py()
    # A silent engine's charts show the last that was heard of it.
    recent = Span.ending(heard or span.last, showing.charted_days)
    recent = Span(min(max(recent.first, statuses["day"][0].as_py()), recent.last), recent.last)
    standing = {
        alert["alert_id"]: alert
        for alert in with_outgrown(sources.files(ALERTS).records(), showing.events)
        if alert["ended_at"] is None or alert["ended_at"].date() >= span.first
    }
    snapshots = []
    if standing:
        shown = pc.field("alert_id").isin(list(standing)) & (day <= span.last)
        alert_days = sources.files(ALERT_DAYS)
        snapshots = alert_days.records(alert_days.read().filter(shown))
    return Engine(
        stored.engine,
        showing.profile,
        span if showing.scope.first else recent,
        stored.records(statuses.slice(len(statuses) - 1))[0],
        heard,
        stored.records(statuses.filter((day >= span.first) & (day <= span.last))),
        _as_they_stood(snapshots, standing),
        changes_in(snapshots, {i: alert["outgrown"] for i, alert in standing.items()}),
        [m for m in sources.files(LINEAGE).records() if m["valid_from"].date() <= span.last],
        showing.events,
    )


def _as_they_stood(snapshots: list[Record], standing: dict[str, Record]) -> list[Record]:
    """Each alert at the end of the span, with today's verdict."""
    latest = {row["alert_id"]: row for row in snapshots}
    alerts = [
        row | {name: standing[i][name] for name in ("verdict", "outgrown")}
        for i, row in latest.items()
    ]
    return sorted(alerts, key=lambda a: (is_open(a), _weight(a), a["raised_at"]), reverse=True)


def _weight(alert: Record) -> int:
    return SEVERITIES.index(alert["severity"]) + 1


def need(engine: Engine) -> tuple[int, int, int, EngineKey]:
    """The overview's order, but by the alerts as they stood on the span's last day."""
    worst = max(map(_weight, engine.open_alerts), default=0)
    status = BY_NEED.index(engine.latest["status"])
    return -worst, -len(engine.open_alerts), status, engine.key
