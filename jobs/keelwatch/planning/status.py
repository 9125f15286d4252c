"""An engine's status on each day: one table of rules, on its ledgers, alerts and failures."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import midnight
from keelwatch.planning.bookmark import BEGINNING
from keelwatch.planning.history import History, strays

_DAY, _HOUR = timedelta(days=1), timedelta(hours=1)
_MOST_UNKNOWN_AT_REST = 0.25  # of the hours that are owed


@dataclass(frozen=True)
class Day:
    """What is known of one engine on one day. Times are in hours."""

    failure: str | None = None
    is_received: bool = True
    has_values: bool = True
    open_alerts: int = 0
    owed: float = 24.0  # less on its first day, and on the fleet's last
    known: float = 24.0  # in which the log tells whether it ran
    frozen: float = 0.0
    running: float = 0.0
    steady: float = 0.0
    monitored: float = 0.0
    unfamiliar: float = 0.0
    has_model: bool = True  # an early one does not count
    why_learning: str | None = None
    unwatched_sensors: str | None = None

    @property
    def unknown(self) -> float:
        return max(self.owed - self.known, 0.0) + self.frozen

    @property
    def gap(self) -> str:
        cause = (
            "the logger was frozen" if 2 * self.frozen > self.unknown else "the log says nothing"
        )
        return f"{cause} for {self.unknown:.1f} h, so it may have run unseen"


# The first rule that holds gives the status and its reason.
RULES: tuple[tuple[str, Callable[[Day], object], str | None], ...] = (
    ("failed", lambda d: d.failure, "{d.failure}"),
    ("no_data", lambda d: not d.is_received, "nothing was received"),
    ("no_data", lambda d: not d.has_values, "no valid value of a mapped channel was received"),
    ("no_data", lambda d: not d.known, "neither engine speed nor load was logged"),
    ("alert", lambda d: d.open_alerts, None),
    (
        "unwatched",
        lambda d: not d.running and d.unknown > _MOST_UNKNOWN_AT_REST * d.owed,
        "{d.gap}",
    ),
    ("idle", lambda d: not d.running, None),
    ("learning", lambda d: not d.has_model and d.why_learning, "{d.why_learning}"),
    ("learning", lambda d: not d.has_model, None),
    (
        "no_data",
        lambda d: d.monitored < d.steady / 2,
        "the sensors that the model needs were missing or frozen",
    ),
    ("unwatched", lambda d: d.monitored < d.unknown, "{d.gap}"),
    (
        "unwatched",
        lambda d: d.monitored < (d.running + d.unknown - d.frozen) / 2,
        "only {d.monitored:.1f} of its {d.running:.1f} running hours could be judged",
    ),
    ("unwatched", lambda d: d.unwatched_sensors, "{d.unwatched_sensors}"),
    (
        "ok",
        lambda d: d.unfamiliar > d.monitored / 2,
        "it ran at loads that the model has not seen, so only large faults would show",
    ),
    ("ok", lambda d: True, None),
)


def status_of(day: Day) -> tuple[str, str | None]:
    status, reason = next((status, reason) for status, holds, reason in RULES if holds(day))
    return status, reason and reason.format(d=day)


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
    # The years between a wrong clock's rows and the real ones were no silence.
    stray = list(prepared)[: strays(history.prepared)] if history.since == BEGINNING else []
    began = [*prepared.keys() - stray, *(f["day"] for f in failures if f["day"] and not prepared)]
    first, last_heard = max(min([*began, horizon]), history.since), max(prepared, default=date.min)
    following = (first + n * _DAY for n in range((max(horizon, last_heard) - first).days + 1))
    for day in sorted({*stray, *following}):
        data, result = prepared.get(day, {}), scored.get(day, {})
        has_model = _has_model(history, result)
        is_spoilt = (
            f for f in failures if _spoils(f, day, data, day in unscored, has_model, last_heard)
        )
        if failure := next(is_spoilt, None):
            facts = Day(f"{failure['stage']} of {failure['subject']}: {failure['reason']}")
        elif day in unscored and not result:
            continue  # left for a later run by --vessel or --to
        elif not data.get("output_hash"):
            facts = Day(is_received=bool(data), has_values=False)
        else:
            since = data["first_at"] if day in (*stray, min(began)) else midnight(day)
            until = data["last_at"] if day >= horizon or day in stray else midnight(day) + _DAY
            facts = _facts(history, data, result, open_alerts[day], (until - since) / _HOUR)
        status, reason = status_of(facts)
        yield {
            **history.engine._asdict(),
            "day": day,
            "status": status,
            "reason": reason,
            "running_hours": data.get("running_hours"),
            "monitored_hours": result.get("monitored_hours", 0.0),
            "unfamiliar_hours": result.get("unfamiliar_hours", 0.0),
            "sensors_judged": result.get("sensors_judged"),
            "coverage": data.get("coverage") or 0.0,
            "open_alerts": open_alerts[day],
            "model_id": result.get("model_id"),
        }


def _has_model(history: History, result: Record) -> bool:
    early = (model["model_id"] for model in history.lineage if model["kind"] == "early")
    return result.get("model_id") not in (None, *early)


def _facts(history: History, data: Record, result: Record, open_alerts: int, owed: float) -> Day:
    attempts = [model for model in history.lineage if model["valid_from"] < data["last_at"]]
    return Day(
        open_alerts=open_alerts,
        owed=owed,
        known=data["known_hours"],
        frozen=result.get("frozen_hours") or 0.0,
        running=data["running_hours"],
        steady=result.get("steady_hours", 0.0),
        monitored=result.get("monitored_hours", 0.0),
        unfamiliar=result.get("unfamiliar_hours", 0.0),
        has_model=_has_model(history, result),
        why_learning=attempts[-1]["reason"]
        if attempts and not attempts[-1]["is_accepted"]
        else None,
        unwatched_sensors=result.get("unwatched"),
    )


def _spoils(
    failure: Record, day: date, data: Record, unscored: bool, has_model: bool, last_heard: date
) -> bool:
    """Whether a failure is why the day has no result."""
    since = failure["day"]
    if failure["stage"] == "ingest":
        return not data.get("output_hash") and (day == since if since else day > last_heard)
    if failure["stage"] == "prepare":
        return bool(day == since or (day > since and not data))
    # After a failed retraining the old model goes on scoring, and those days stand.
    return bool(day >= since and data and (unscored or not has_model))
