"""Which days need scoring: those whose windows, model, settings or inherited state have changed."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from keelwatch.config.fleet import Config
from keelwatch.lake.store import Record
from keelwatch.stages.history import History, midnight
from keelwatch_udfs.engine.digests import digest

_DAY = timedelta(days=1)


class DayPlan(NamedTuple):
    day: date
    models: list[tuple[datetime, Record | None]]  # in force from each time on
    overhauled_at: datetime | None  # the latest overhaul up to the day's end
    inputs: str

    def fingerprint(self, inherited_state: str | None) -> str:
        return digest(self.inputs, inherited_state)


def plan_days(history: History, config: Config) -> list[DayPlan]:
    """Every day from the first that has a model, or had one when it was last scored."""
    starts = [since.date() for since, model in history.timeline if model]
    starts += [row["day"] for row in history.scored[:1]]
    settings = digest(config.alerts.fingerprint(), config.forecaster.fingerprint())
    windows = {row["day"]: row["output_hash"] for row in history.prepared}
    plans = []
    for day in (day for day in windows if starts and day >= min(starts)):
        start = midnight(day)
        changes = [(at, model) for at, model in history.timeline if start < at < start + _DAY]
        models = [(start, history.model_at(start)), *changes]
        overhaul = history.overhaul_before(start + _DAY - timedelta.resolution)
        in_force = [(at.timestamp(), model and model["model_id"]) for at, model in models]
        inputs = digest(
            settings,
            windows[day],
            windows.get(day - _DAY),
            in_force,
            overhaul and overhaul.timestamp(),
        )
        plans.append(DayPlan(day, models, overhaul, inputs))
    return plans


def first_pending(history: History, plans: list[DayPlan]) -> int:
    """The index of the first plan that the ledger does not show as done."""
    scored, state = {row["day"]: row for row in history.scored}, None
    for i, plan in enumerate(plans):
        row = scored.get(plan.day)
        if row is None or row["input_hash"] != plan.fingerprint(state):
            return i
        state = row["state_hash"]
    return len(plans)


def pending_days(history: History, config: Config) -> list[date]:
    plans = plan_days(history, config)
    return [plan.day for plan in plans[first_pending(history, plans) :]]
