"""What the lake's ledgers say about each engine: enough to plan training and scoring."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property

from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake, Record, by_engine
from keelwatch.lake.tables import EVENTS, LINEAGE, PREPARED_DAYS, SCORED_DAYS
from keelwatch.stages.run import Scope
from keelwatch_udfs.engine.errors import KeelwatchError

_MOVED = timedelta(days=1)


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


@dataclass(frozen=True)
class History:
    engine: EngineKey
    prepared: list[Record]  # in time order, like the rest
    scored: list[Record]
    lineage: list[Record]
    events: list[Record]

    @cached_property
    def days(self) -> list[Record]:
        """The prepared days that have windows."""
        return [day for day in self.prepared if day["output_hash"]]

    @cached_property
    def overhauls(self) -> list[datetime]:
        return sorted({event["at"] for event in self.events if event["kind"] == "overhaul"})

    def overhaul_before(self, at: datetime) -> datetime | None:
        return max((overhaul for overhaul in self.overhauls if overhaul <= at), default=None)

    @cached_property
    def timeline(self) -> list[tuple[datetime, Record | None]]:
        """When the model in force changes, and to which. An overhaul leaves none, and unpins."""
        models = {model["model_id"]: model for model in self.lineage if model["model_id"]}
        steps: list[tuple[datetime, int, str, Record | None]]
        steps = [(m["valid_from"], 0, "accept", m) for m in self.lineage if m["is_accepted"]]
        steps += [
            (event["at"], order, event["kind"], models.get(event["model_id"]))
            for order, event in enumerate(self.events, start=1)
            if event["kind"] in ("overhaul", "pin", "unpin")
        ]
        latest = pinned = None
        timeline: dict[datetime, Record | None] = {}
        for at, _, kind, model in sorted(steps, key=lambda step: step[:2]):
            if kind in ("accept", "overhaul"):
                latest = model
            if kind != "accept":
                pinned = model if model and model["valid_from"] <= at else None
            timeline[at] = pinned or latest
        return list(timeline.items())

    def model_at(self, at: datetime) -> Record | None:
        return next((model for since, model in reversed(self.timeline) if since <= at), None)


def load_histories(lake: Lake) -> dict[EngineKey, History]:
    prepared, scored, lineage = (
        by_engine(lake.records(t)) for t in (PREPARED_DAYS, SCORED_DAYS, LINEAGE)
    )
    events = by_engine(sorted(lake.records(EVENTS), key=lambda event: event["recorded_at"]))
    return {e: History(e, days, scored[e], lineage[e], events[e]) for e, days in prepared.items()}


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
    words = {"confirm": "confirmed", "dismiss": "dismissed"}
    given = by_engine(sorted(events, key=lambda event: event["recorded_at"]))
    standing: dict[str, str] = {}
    for engine, own in by_engine(alerts).items():
        for event in (event for event in given[engine] if event["kind"] in words):
            meant = [a for a in own if a["alert_id"] == event["alert_id"]]
            meant = meant or [a for a in own if is_about(event, event["at"], a)][:1]
            standing |= {alert["alert_id"]: words[event["kind"]] for alert in meant}
    return standing


def days_in_span(lake: Lake, scope: Scope) -> dict[EngineKey, list[Record]]:
    """The prepared days, from --from to --to, of each engine that was under way then."""
    days = by_engine(
        day
        for day in lake.records(PREPARED_DAYS, scope.rows)
        if day["output_hash"]
        and (scope.first or date.min) <= day["day"] <= (scope.last or date.max)
    )
    ran = {engine: own for engine, own in days.items() if any(d["under_way_hours"] for d in own)}
    if not ran:
        raise KeelwatchError(
            "No engine was under way in the prepared days of that span. "
            "Check --vessel, --from and --to, or run `keelwatch run` first."
        )
    return ran
