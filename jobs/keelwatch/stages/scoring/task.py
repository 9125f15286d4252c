"""The pandas UDF that scores one engine's pending days, one by one, and writes their rows."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TYPE_CHECKING

from keelwatch.lake.engine_files import Change, EngineFiles, EngineKey
from keelwatch.lake.store import Record
from keelwatch.lake.tables import RESIDUALS, SCORES, STATE
from keelwatch.stages.scoring.plan import DayPlan
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.model.options import Methods

if TYPE_CHECKING:
    import pandas as pd

OUTPUTS = (SCORES, RESIDUALS, STATE)
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class ScoreJob:
    plans: list[DayPlan]
    eve: Record | None  # the ledger's row for the scored day before them
    registry: EngineFiles
    outputs: dict[str, EngineFiles]
    profile: Profile
    methods: Methods

    @property
    def spans(self) -> list[tuple[EngineKey, date, date]]:
        return [(self.registry.engine, self.plans[0].day - _DAY, self.plans[-1].day)]


@dataclass
class ScoredDays:
    days: list[Record] = field(default_factory=list)
    alerts: list[Record] = field(default_factory=list)
    changes: dict[str, Change] = field(default_factory=dict)


def score_engine(job: ScoreJob, frame: pd.DataFrame) -> ScoredDays:
    """Days are scored singly even in a catch-up, so that it gives what the nights would have."""
    from keelwatch.stages.scoring.days import DayScorer

    scorer, result = DayScorer(job, frame), ScoredDays()
    for plan in job.plans:
        day, alerts = scorer.score(plan)
        result.days.append(day)
        result.alerts += alerts
    days = {plan.day for plan in job.plans}
    for name, files in job.outputs.items():
        result.changes[name] = files.replace(days, scorer.rows[name])
    return result
