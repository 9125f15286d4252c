"""The fleet at a glance: its alerts and engines, in order of need."""

from datetime import date

import pyarrow.compute as pc

from keelwatch.lake.store import Lake, Record, by_engine, of_vessels
from keelwatch.lake.tables import ALERTS, VESSEL_DAYS
from keelwatch_udfs.alerting.severity import SEVERITIES

WORST_FIRST = SEVERITIES[::-1]
_STATUSES = ("alert", "failed", "no_data", "learning", "ok", "idle")


def is_open(alert: Record) -> bool:
    return alert["ended_at"] is None and alert["verdict"] != "dismissed"


def alert_state(alert: Record) -> str:
    state = f"ended {alert['ended_at']:%Y-%m-%d}" if alert["ended_at"] else "open"
    return f"{state}, {alert['verdict']}" if alert["verdict"] else state


def listed_alerts(
    lake: Lake,
    vessels: list[str] | None = None,
    first: date | None = None,
    last: date | None = None,
) -> list[Record]:
    """The alerts that were open at some time in the span."""
    alerts = [
        alert
        for alert in lake.records(ALERTS, of_vessels(vessels))
        if (last is None or alert["raised_at"].date() <= last)
        and (first is None or alert["ended_at"] is None or alert["ended_at"].date() >= first)
    ]
    return sorted(
        alerts,
        key=lambda a: (
            not is_open(a),
            WORST_FIRST.index(a["severity"]),
            -a["raised_at"].timestamp(),
        ),
    )


def engine_statuses(
    lake: Lake, vessels: list[str] | None = None, last: date | None = None
) -> list[Record]:
    """Each engine's latest day, with its open alerts and the last day on which it was heard."""
    days = lake.read(VESSEL_DAYS, of_vessels(vessels) & (pc.field("day") <= (last or date.max)))
    key = ["vessel_id", "engine_id"]
    heard = days.filter(pc.field("coverage") > 0).group_by(key).aggregate([("day", "max")])
    latest = days.group_by(key).aggregate([("day", "max")]).rename_columns([*key, "day"])
    rows = days.join(latest, [*key, "day"], join_type="left semi").join(
        heard.rename_columns([*key, "last_data"]), key
    )
    alerts = by_engine(
        a
        for a in listed_alerts(lake, vessels, last, last)
        if is_open(a) or (last and a["verdict"] != "dismissed")
    )
    statuses = [
        row | {"alerts": alerts[engine], "open_alerts": len(alerts[engine])}
        for engine, (row,) in by_engine(rows.to_pylist()).items()
    ]

    def need(row: Record) -> tuple[object, ...]:
        worst = min(
            (WORST_FIRST.index(alert["severity"]) for alert in row["alerts"]),
            default=len(WORST_FIRST),
        )
        return (
            worst,
            -row["open_alerts"],
            _STATUSES.index(row["status"]),
            row["vessel_id"],
            row["engine_id"],
        )

    return sorted(statuses, key=need)
