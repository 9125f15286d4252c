"""Study: the forecasting paper's comparison for each engine, on windows made afresh from bronze."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import Change, EngineFiles
from keelwatch.lake.tables import READINGS, STUDY
from keelwatch.queries.ledgers import days_in_span
from keelwatch.spark.tasks import Failed
from keelwatch.stages.bronze import DayReader
from keelwatch.stages.run import Outcome, Run
from keelwatch_udfs.engine.digests import seed_for
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.forecasting.options import Forecasting

PAPER_WINDOWS = 8420
MOST_WINDOWS = 300_000
# The paper's resolution, then coarser ones for slower loggers.
_WINDOW_SECONDS = (10, 20, 30, 60, 120, 300, 600)
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class StudyJob:
    readings: EngineFiles
    output: EngineFiles
    days: list[Record]
    is_span_given: bool
    window: timedelta | None
    hold: timedelta | None
    profile: Profile
    settings: Forecasting


def study(run: Run, window: timedelta | None, overrides: Mapping[str, object]) -> Outcome:
    """`overrides` take the place of the config's `forecaster` settings."""
    readings, output = run.lake.engine_files(READINGS), run.lake.engine_files(STUDY)
    jobs = [
        StudyJob(
            readings(engine),
            output(engine),
            days,
            run.scope.first is not None,
            window,
            run.config.vessel(engine.vessel_id).hold,
            run.config.profile(*engine),
            run.config.forecaster.model_copy(update=overrides),
        )
        for engine, days in days_in_span(run.lake, run.scope).items()
    ]
    outcome, changes = Outcome(), []
    for job, result in zip(jobs, run.tasks("training networks", study_engine, jobs), strict=True):
        if isinstance(result, Failed):
            reason = f"{result.reason}. Try another span or --window"
            outcome.fail("study", *job.readings.engine, None, reason)
        else:
            changes.append(result)
    run.lake.commit(STUDY, changes)
    outcome.done = len(changes)
    return outcome


def study_engine(job: StudyJob) -> Change:
    from keelwatch_udfs.forecasting import study as paper
    from keelwatch_udfs.preparation.day import lead_in, prepare_day
    from keelwatch_udfs.preparation.windows import Windows

    sailed = [day for day in job.days if day["under_way_hours"]]
    window = job.window or _finest_window(job.readings, sailed[-1]["day"])
    days = [day["day"] for day in (sailed if job.is_span_given else _latest(sailed, window))]
    if len(days) * _DAY / window > MOST_WINDOWS:
        raise KeelwatchError(f"the span has over {MOST_WINDOWS:,} windows")
    lead, readings = lead_in(window, job.hold), DayReader(job.readings)
    prepared = (
        prepare_day(day, *readings.read(day, lead), job.profile, window, job.hold) for day in days
    )
    windows = Windows.from_days(prepared, job.profile, window)
    rows = paper.study(windows, job.settings, seed_for(*job.readings.engine))
    span = {"day": days[0], "last_day": days[-1], "window_seconds": window.total_seconds()}
    return job.output.replace_all(STUDY.from_records([span | row for row in rows]))


def _finest_window(readings: EngineFiles, day: date) -> timedelta:
    """In windows shorter than the logging interval, the last value would be a perfect forecast."""
    times = DayReader(readings).read(day, timedelta(0))[0]
    interval = np.median(np.diff(times)) / 1e6 if len(times) > 1 else 0
    return timedelta(seconds=next((s for s in _WINDOW_SECONDS if s >= 0.95 * interval), 3600))


def _latest(days: list[Record], window: timedelta) -> list[Record]:
    """The last days that together hold as many windows under way as the paper had."""
    hours = np.cumsum([day["under_way_hours"] for day in reversed(days)])
    return days[-1 - int(np.searchsorted(hours, PAPER_WINDOWS * window / timedelta(hours=1))) :]
