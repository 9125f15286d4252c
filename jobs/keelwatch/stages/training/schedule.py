"""When each engine's models are due. It follows from the data alone, never from today's date."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Record
from keelwatch.reading.tags import TagMap
from keelwatch.stages.history import History, midnight
from keelwatch_udfs.engine.digests import digest, seed_for

_DAY = timedelta(days=1)
_NEVER = datetime.max.replace(tzinfo=UTC)
_MOST_SISTERS = 5


@dataclass(frozen=True)
class Due:
    kind: Literal["baseline", "borrowed", "retrained"]
    valid_from: datetime
    trained_from: datetime
    baseline_to: datetime
    overhauled_at: datetime | None
    earlier: Record | None = None  # the latest accepted model, whose labels it inherits
    sisters: tuple[Record, ...] = ()


def training_fingerprint(config: Config, engine: EngineKey) -> str:
    """Changes when the same files would give other models."""
    vessel = config.vessel(engine.vessel_id)
    return digest(
        config.methods.model_dump_json(
            exclude={"alerts": True, "forecaster": {"ewma_weight", "limit_sigmas"}}
        ),
        config.alerts.persistence,
        config.profile(*engine).fingerprint(),
        TagMap(config, engine.vessel_id).fingerprint(),
        vessel.hold,
        vessel.borrow_from_sisters,
    )


class Schedule:
    def __init__(self, config: Config, histories: dict[EngineKey, History]) -> None:
        self._config, self._learning, self._histories = config, config.learning, histories

    def outdated(self, history: History) -> list[Record]:
        """Trainings that other settings, an overhaul or a long backfill have overtaken."""
        fingerprint = training_fingerprint(self._config, history.engine)
        stale = []
        for model in history.lineage:
            era = history.overhaul_before(model["valid_from"])
            fits = (model["config_hash"], model["overhauled_at"]) == (fingerprint, era)
            learnt = (
                self._learnt_at(self._days(history, era), self._learning.span) if fits else None
            )
            if not fits or (learnt and learnt <= model["trained_from"]):
                stale.append(model)
        return stale

    def next_due(self, history: History) -> Due | None:
        """The earliest training that the data has reached and that has not been done."""
        done = {model["valid_from"] for model in history.lineage}
        for era, end in zip([None, *history.overhauls], [*history.overhauls, _NEVER], strict=True):
            if days := self._days(history, era):
                for due in self._of_era(history, era, days):
                    if due.valid_from >= min(end, days[-1]["last_at"]):
                        break
                    if due.valid_from not in done:
                        return due
        return None

    def _days(self, history: History, era: datetime | None) -> list[Record]:
        # The day of an overhaul is partly before it.
        return [day for day in history.days if era is None or day["first_at"] >= era]

    def _learnt_at(self, days: list[Record], span: timedelta) -> datetime | None:
        """When the span has passed and the engine has been under way for enough of it."""
        needed, hours = span * self._learning.least_under_way_share / timedelta(hours=1), 0.0
        for day in days:
            hours += day["under_way_hours"]
            if hours >= needed:
                if span < _DAY and day["under_way_hours"] >= needed:
                    return datetime.fromtimestamp((day["under_way_from"] + span).timestamp(), UTC)
                whole_days = -(-span // _DAY) * _DAY
                return max(midnight(days[0]["day"]) + whole_days, midnight(day["day"]) + _DAY)
        return None

    def _of_era(self, history: History, era: datetime | None, days: list[Record]) -> Iterator[Due]:
        models = [model for model in history.lineage if model["overhauled_at"] == era]
        start = days[0]["first_at"]

        def latest(before: datetime) -> Record | None:
            accepted = [m for m in history.lineage if m["is_accepted"] and m["valid_from"] < before]
            return accepted[-1] if accepted else None

        attempts = [model for model in models if model["kind"] == "baseline"]
        baseline = next((model for model in attempts if model["is_accepted"]), None)
        at = baseline["valid_from"] if baseline else self._learnt_at(days, self._learning.span)
        if attempts and not baseline:
            # The last attempt had too little to go on, so wait for another day under way.
            tried = attempts[-1]["valid_from"]
            more = [day for day in days if day["last_at"] > tried and day["under_way_hours"]]
            at = midnight(more[0]["day"]) + _DAY if more else None
        if not any(model["kind"] == "borrowed" for model in models):
            since, sisters = self._lenders(history, days)
            if since and since < (attempts[0]["valid_from"] if attempts else at or _NEVER):
                yield Due("borrowed", since, start, since, era, latest(since), sisters)
        if baseline is None:
            if at:
                yield Due("baseline", at, start, at, era, latest(at))
            return
        for at in self._retraining_days(history.engine, baseline["valid_from"]):
            yield Due(
                "retrained", at, baseline["trained_from"], baseline["valid_from"], era, latest(at)
            )

    def _retraining_days(self, engine: EngineKey, after: datetime) -> Iterator[datetime]:
        """Each engine has its own nights, so that a fleet's retraining is spread evenly."""
        if every := self._learning.retrain_every_days:
            day = after.date() + max(1, every // 3) * _DAY
            day += (seed_for(*engine) - day.toordinal()) % every * _DAY
            while True:
                yield midnight(day)
                day += every * _DAY

    def _lenders(
        self, history: History, days: list[Record]
    ) -> tuple[datetime | None, tuple[Record, ...]]:
        """When an engine can start on borrowed knowledge, and the sisters' baselines by then."""
        if not self._config.vessel(history.engine.vessel_id).borrow_from_sisters:
            return None, ()
        profile = self._config.profile_name(*history.engine)
        baselines = [
            model
            for engine, sister in sorted(self._histories.items())
            if engine != history.engine and self._config.profile_name(*engine) == profile
            for model in sister.lineage
            if model["kind"] == "baseline" and model["is_accepted"]
        ]
        ready = self._learnt_at(days, self._learning.borrow_after)
        if not baselines or ready is None:
            return None, ()
        since = max(ready, min(model["valid_from"] for model in baselines))
        return since, tuple(m for m in baselines if m["valid_from"] <= since)[:_MOST_SISTERS]
