"""Which days need scoring: those whose windows, model, settings or inherited state have changed."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import midnight
from keelwatch.planning.history import History
from keelwatch_udfs.engine.digests import digest

_DAY = timedelta(days=1)


class DayPlan(NamedTuple):
    day: date
    models: list[tuple[datetime, Record | None]]  # in force from each time on
    overhauled_at: datetime | None  # the latest overhaul up to the day's end
    renewals: dict[str, datetime]  # and the latest work on each part since
    inputs: str

    def fingerprint(self, inherited_state: str | None) -> str:
        return digest(self.inputs, inherited_state)


def plan_day(history: History, day: date, settings_hash: str) -> DayPlan | None:
    if day < history.guarded_from:
        return None
    start = midnight(day)
    renewals = history.renewals(start + _DAY)
    times = sorted({*(at for at, _ in history.timeline), *renewals.values()})
    models = [
        (at, history.model_at(at))
        for at in [start, *(t for t in times if start < t < start + _DAY)]
    ]
    overhaul = history.overhaul_before(start + _DAY - timedelta.resolution)
    inputs = digest(
        settings_hash,
        history.windows[day],
        history.windows.get(day - _DAY),
        [(at.timestamp(), model and model["model_id"]) for at, model in models],
        overhaul and overhaul.timestamp(),
        *((part, at.timestamp()) for part, at in renewals.items()),
    )
    return DayPlan(day, models, overhaul, renewals, inputs)


def is_done(plan: DayPlan, scored: Record | None, eve: Record | None) -> bool:
    """From the ledger's rows for the day and for the scored day before it."""
    inherited = eve["state_hash"] if eve else None
    return scored is not None and scored["input_hash"] == plan.fingerprint(inherited)


def pending_days(history: History, settings_hash: str, redo_from: date | None) -> list[date]:
    """The first day that the ledger does not show as done, and all those after it."""
    scored, eve = {row["day"]: row for row in history.scored}, history.eve
    days = [day for day in history.windows if day >= history.since]
    for place, day in enumerate(days):
        if plan := plan_day(history, day, settings_hash):
            if day >= (redo_from or date.max) or not is_done(plan, scored.get(day), eve):
                return days[place:]
            eve = scored[day]
    return []
