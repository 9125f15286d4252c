"""Which alert a verdict or a notification is about."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from keelwatch.lake.store import Record, by_engine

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


def verdicts(events: list[Record], alerts: Iterable[Record]) -> dict[str, str]:
    """The standing verdict on each of these alerts that has one."""
    given = by_engine(sorted(events, key=lambda event: event["recorded_at"]))
    standing: dict[str, str] = {}
    for engine, own in by_engine(alerts).items():
        for event in (event for event in given[engine] if event["kind"] in WORDS):
            meant = [a for a in own if a["alert_id"] == event["alert_id"]]
            meant = meant or [a for a in own if is_about(event, event["at"], a)][:1]
            standing |= {alert["alert_id"]: WORDS[event["kind"]] for alert in meant}
    return standing
