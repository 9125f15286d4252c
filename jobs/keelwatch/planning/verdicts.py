"""Which alert a verdict or a notification is about."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from keelwatch.lake.store import Record, by_engine
from keelwatch_udfs.engine.severity import SEVERITIES

_OUTGROWN = 1.5  # times the peak that was dismissed
_MOVED = timedelta(days=1)
WORDS = {"confirm": "confirmed", "dismiss": "dismissed"}


def is_about(note: Record, at: datetime, alert: Record) -> bool:
    """Whether a note on an alert raised `at` means this alert, which rescoring may have moved."""
    if note["alert_id"] == alert["alert_id"]:
        return True
    return (
        all(note[name] == alert[name] for name in ("vessel_id", "engine_id"))
        and note["channel"] in (alert["channel"], *alert["symptoms"])
        and alert["started_at"] - _MOVED <= at <= (alert["ended_at"] or at)
    )


def latest_verdicts(events: list[Record], alerts: Iterable[Record]) -> dict[str, Record]:
    """By the id of each of these alerts that has one."""
    given = by_engine(sorted(events, key=lambda event: event["recorded_at"]))
    latest: dict[str, Record] = {}
    for engine, own in by_engine(alerts).items():
        for event in (event for event in given[engine] if event["kind"] in WORDS):
            meant = [a for a in own if a["alert_id"] == event["alert_id"]]
            meant = meant or [a for a in own if is_about(event, event["at"], a)][:1]
            latest |= {alert["alert_id"]: event for alert in meant}
    return latest


def as_judged(alert: Record) -> Record:
    """What a verdict keeps of its alert, so that a dismissal covers no more than that."""
    actual, expected = alert["actual"], alert["expected"]
    shown = 0.0 if actual is None or expected is None else abs(actual - expected)
    kept = {name: alert[name] for name in ("severity", "symptoms")}
    return kept | {"peak": max(alert["peak"] or 0.0, shown)}


def is_dismissed(alert: Record, verdict: Record | None) -> bool:
    """Not once it has grown clearly beyond what was dismissed, or another symptom has joined."""
    if verdict is None or verdict["kind"] != "dismiss":
        return False
    if verdict["symptoms"] is None:  # the lake is not upgraded yet
        return True
    if alert["channel"] == verdict["channel"]:
        has_grown = (alert["peak"] or 0.0) > _OUTGROWN * verdict["peak"]
    else:
        has_grown = SEVERITIES.index(alert["severity"]) > SEVERITIES.index(verdict["severity"])
    return not has_grown and set(alert["symptoms"]) <= set(verdict["symptoms"])


def verdicts(events: list[Record], alerts: Iterable[Record]) -> dict[str, str]:
    """The standing verdict on each of these alerts that has one."""
    by_id = {alert["alert_id"]: alert for alert in alerts}
    return {
        alert_id: WORDS[event["kind"]]
        for alert_id, event in latest_verdicts(events, by_id.values()).items()
        if event["kind"] != "dismiss" or is_dismissed(by_id[alert_id], event)
    }
