"""When each engine's models are due. It follows from the data alone, never from today's date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import EngineKey, midnight
from keelwatch.planning.bookmark import BEGINNING
from keelwatch.planning.history import History
from keelwatch_udfs.engine.digests import seed_for
from keelwatch_udfs.model.options import Learning

_DAY = timedelta(days=1)
NEVER = datetime.max.replace(tzinfo=UTC)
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


def possible_lenders(baselines: list[Record]) -> tuple[Record, ...]:
    """A borrower takes the first few that have taken effect, so most can never be chosen."""
    kept: list[Record] = []
    for model in baselines:
        if sum(other["valid_from"] <= model["valid_from"] for other in kept) < _MOST_SISTERS:
            kept.append(model)
    return tuple(kept)


class Schedule:
    def __init__(self, learning: Learning, lenders: Sequence[Record] | None = None) -> None:
        """`lenders` are the sisters' baselines, for an engine that may borrow."""
        self._learning, self._lenders = learning, lenders

    def outdated(self, history: History, fingerprint: str) -> list[Record]:
        """Trainings that other settings, an overhaul or a long backfill have overtaken."""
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
        for era, days, end in self._eras(history):
            for due in self._of_era(history, era, days):
                if due.valid_from >= end:
                    break
                if due.valid_from not in done and due.valid_from.date() >= history.since:
                    return due
        return None

    def undecided_until(self, history: History) -> datetime | None:
        """If it may yet borrow, how far its sisters' baselines must be known to settle that."""
        times = []
        for era, days, end in self._eras(history) if self._lenders is not None else ():
            models = [model for model in history.lineage if model["overhauled_at"] == era]
            is_in_view = history.since <= (era.date() if era else BEGINNING)
            ready = self._learnt_at(days, self._learning.borrow_after)
            if (
                is_in_view
                and ready
                and ready < end
                and "borrowed" not in [m["kind"] for m in models]
            ):
                own = (
                    models[0]["valid_from"]
                    if models
                    else self._learnt_at(days, self._learning.span)
                )
                times.append(min(filter(None, [self._borrowing(days)[0], own, end])))
        return max(times, default=None)

    def next_baseline(self, history: History) -> datetime:
        """When the first of its own baselines that is still to be trained takes effect."""
        for era, days, end in self._eras(history):
            due = next((d for d in self._of_era(history, era, days) if d.kind != "borrowed"), None)
            if due and due.kind == "baseline" and due.valid_from < end:
                return due.valid_from
        return NEVER

    def _eras(self, history: History) -> Iterator[tuple[datetime | None, list[Record], datetime]]:
        """The overhaul that begins each, the days after it, and how far its data reaches."""
        for era, end in zip([None, *history.overhauls], [*history.overhauls, NEVER], strict=True):
            if days := self._days(history, era):
                yield era, days, min(end, days[-1]["last_at"])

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
            since, sisters = self._borrowing(days)
            if since and since < (attempts[0]["valid_from"] if attempts else at or NEVER):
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

    def _borrowing(self, days: list[Record]) -> tuple[datetime | None, tuple[Record, ...]]:
        """When an engine can start on borrowed knowledge, and the sisters' baselines by then."""
        baselines = self._lenders
        if not baselines or not (ready := self._learnt_at(days, self._learning.borrow_after)):
            return None, ()
        since = max(ready, min(model["valid_from"] for model in baselines))
        return since, tuple(m for m in baselines if m["valid_from"] <= since)[:_MOST_SISTERS]
