"""An engine's status on each day, from its ledgers, its alerts and the failures."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date, timedelta

from keelwatch.lake.declaration import Record
from keelwatch.planning.history import History


def status_rows(
    history: History,
    horizon: date,
    unscored: Collection[date],
    failures: list[Record],
    open_alerts: Counter[date],
) -> Iterator[Record]:
    """Rows of gold/vessel_days, from the history's `since` to the horizon or its last data."""
    prepared, scored = (
        {row["day"]: row for row in rows} for rows in (history.prepared, history.scored)
    )
    first = min([*prepared, *(f["day"] for f in failures if f["day"] and not prepared), horizon])
    first, last_heard = max(first, history.since), max(prepared, default=date.min)
    for number in range((max(horizon, last_heard) - first).days + 1):
        day = first + timedelta(days=number)
        data, result = prepared.get(day, {}), scored.get(day, {})
        failure = next(
            (f for f in failures if _spoils(f, day, data, day in unscored, result, last_heard)),
            None,
        )
        reason: str | None
        if failure:
            status = "failed"
            reason = f"{failure['stage']} of {failure['subject']}: {failure['reason']}"
        elif day in unscored and not result:
            continue  # left for a later run by --vessel or --to
        else:
            status, reason = _status(history, data, result, open_alerts[day])
        yield {
            **history.engine._asdict(),
            "day": day,
            "status": status,
            "reason": reason,
            "running_hours": data.get("running_hours"),
            "monitored_hours": result.get("monitored_hours", 0.0),
            "unfamiliar_hours": result.get("unfamiliar_hours", 0.0),
            "coverage": data.get("coverage") or 0.0,
            "open_alerts": open_alerts[day],
            "model_id": result.get("model_id"),
        }


def _spoils(
    failure: Record, day: date, data: Record, unscored: bool, result: Record, last_heard: date
) -> bool:
    """Whether a failure is why the day has no result."""
    since = failure["day"]
    if failure["stage"] == "ingest":
        return not data.get("output_hash") and (day == since if since else day > last_heard)
    if failure["stage"] == "prepare":
        return bool(day == since or (day > since and not data))
    # After a failed retraining the old model goes on scoring, and those days stand.
    return bool(day >= since and data and (unscored or not result.get("model_id")))


def _status(
    history: History, data: Record, result: Record, open_alerts: int
) -> tuple[str, str | None]:
    if not data:
        return "no_data", "nothing was received"
    if not data["output_hash"]:
        return "no_data", "no valid value of a mapped channel was received"
    if not data["known_hours"]:
        return "no_data", "neither engine speed nor load was logged"
    if open_alerts:
        return "alert", None
    if not data["under_way_hours"]:
        return "idle", "it ran, but never at the profile's speed or load" if data[
            "running_hours"
        ] else None
    if not result.get("model_id"):
        attempts = [m for m in history.lineage if m["valid_from"] < data["last_at"]]
        return "learning", attempts[-1]["reason"] if attempts and not attempts[-1][
            "is_accepted"
        ] else None
    if not result["steady_hours"]:
        return "idle", "it was under way too briefly to settle"
    if result["monitored_hours"] < result["steady_hours"] / 2:
        return "no_data", "the sensors that the model needs were missing or frozen"
    if result["unfamiliar_hours"] > result["monitored_hours"] / 2:
        return "ok", "it ran at loads that the model has not seen, so only large faults would show"
    return "ok", None
