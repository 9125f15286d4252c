"""When each engine's models are due. It follows from the data alone, never from today's date."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Literal

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import EngineKey, midnight
from keelwatch.planning.bookmark import BEGINNING
from keelwatch.planning.history import History, strays
from keelwatch_udfs.engine.digests import seed_for
from keelwatch_udfs.model.options import EARLY_HOURS, Learning

_DAY = timedelta(days=1)
NEVER = datetime.max.replace(tzinfo=UTC)
_MOST_SISTERS = 5


@dataclass(frozen=True)
class Due:
    kind: Literal["early", "baseline", "borrowed", "retrained"]
    valid_from: datetime
    trained_from: datetime
    baseline_to: datetime
    overhauled_at: datetime | None
    earlier: Record | None = None  # the latest accepted model, whose labels it inherits
    sisters: tuple[Record, ...] = ()
    is_for_sensors: bool = False  # out of turn, because some have run enough to be learnt


def possible_lenders(baselines: list[Record]) -> tuple[Record, ...]:
    """A borrower takes the first few that have taken effect, so most can never be chosen."""
    kept: list[Record] = []
    for model in baselines:
        if sum(other["valid_from"] <= model["valid_from"] for other in kept) < _MOST_SISTERS:
            kept.append(model)
    return tuple(kept)


def _early_times(days: list[Record]) -> list[datetime]:
    hours = list(accumulate(day["running_hours"] for day in days))
    reached = {bisect_left(hours, mark) for mark in EARLY_HOURS}
    return [midnight(days[i]["day"]) + _DAY for i in sorted(reached) if i < len(days)]


class Schedule:
    def __init__(self, learning: Learning, lenders: Sequence[Record] | None = None) -> None:
        """`lenders` are the sisters' baselines, for an engine that may borrow."""
        self._learning, self._lenders = learning, lenders

    def outdated(self, history: History, fingerprint: str) -> list[Record]:
        """Trainings that other settings, an overhaul or a long backfill have overtaken."""
        stale = []
        for model in history.lineage:
            era = history.overhaul_before(model["valid_from"])
            wanted = history.training_hash(fingerprint, model["valid_from"])
            fits = (model["config_hash"], model["overhauled_at"]) == (wanted, era)
            learnt = (
                self._learnt_at(self._days(history, era), self._learning.span) if fits else None
            )
            # A sister's baseline that came late may let it borrow before this.
            borrows = (
                self._borrowing(self._days(history, era))[0] if model["kind"] == "early" else None
            )
            is_overtaken = borrows and history.since == BEGINNING and borrows <= model["valid_from"]
            if not fits or is_overtaken or (learnt and learnt <= model["trained_from"]):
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
            models = [
                m for m in history.lineage if m["overhauled_at"] == era and m["kind"] != "early"
            ]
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
            dues = self._of_era(history, era, days)
            due = next((d for d in dues if d.kind in ("baseline", "retrained")), None)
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
        days = [day for day in history.days if era is None or day["first_at"] >= era]
        return days[strays(days) :] if history.since == BEGINNING else days

    def _learnt_at(self, days: list[Record], span: timedelta) -> datetime | None:
        """When so many days have been logged, with enough hours under way in them."""
        needed, hours = span * self._learning.least_under_way_share / timedelta(hours=1), 0.0
        for logged, day in enumerate(days, start=1):
            hours += day["under_way_hours"]
            if span < _DAY and day["under_way_hours"] >= needed:
                return datetime.fromtimestamp((day["under_way_from"] + span).timestamp(), UTC)
            if hours >= needed and logged * _DAY >= span:
                return midnight(day["day"]) + _DAY
        return None

    def _of_era(self, history: History, era: datetime | None, days: list[Record]) -> Iterator[Due]:
        models = [model for model in history.lineage if model["overhauled_at"] == era]
        start = days[0]["first_at"]

        def latest(before: datetime) -> Record | None:
            accepted = [m for m in history.lineage if m["is_accepted"] and m["valid_from"] < before]
            accepted = [model for model in accepted if model["kind"] != "early"]
            return accepted[-1] if accepted else None

        attempts = [model for model in models if model["kind"] == "baseline"]
        baseline = next((model for model in attempts if model["is_accepted"]), None)
        at = baseline["valid_from"] if baseline else self._learnt_at(days, self._learning.span)
        if attempts and not baseline:
            # The last attempt had too little to go on, so wait for another day under way.
            tried = attempts[-1]["valid_from"]
            more = [day for day in days if day["last_at"] > tried and day["under_way_hours"]]
            at = midnight(more[0]["day"]) + _DAY if more else None
        first_own = attempts[0]["valid_from"] if attempts else at or NEVER
        borrowed = [model["valid_from"] for model in models if model["kind"] == "borrowed"]
        since, sisters = (borrowed[0], ()) if borrowed else self._borrowing(days)
        if not attempts:
            done = sum(model["kind"] == "early" for model in models)
            for early in _early_times(days)[done:]:
                if early < min(since or NEVER, first_own):
                    yield Due("early", early, start, early, era, latest(early))
        if since and not borrowed and since < first_own:
            yield Due("borrowed", since, start, since, era, latest(since), sisters)
        if baseline is None:
            if at:
                yield Due("baseline", at, start, at, era, latest(at))
            return
        span = baseline["trained_from"], baseline["valid_from"]
        wanted = [midnight(day["day"]) + _DAY for day in history.scored if day["wants_training"]]
        regular = self._retraining_days(history.origin or history.engine, span[1])
        for at in heapq.merge(wanted, regular):
            if at > span[1]:
                yield Due("retrained", at, *span, era, latest(at), is_for_sensors=at in wanted)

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
