"""Prepare: bronze readings become silver windows, segments and data quality, day by day."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa

from keelwatch.lake.declaration import Table
from keelwatch.lake.engine_files import Change, EngineFiles, EngineKey, with_day
from keelwatch.lake.store import Record, by_engine
from keelwatch.lake.tables import DATA_QUALITY, FILES, PREPARED_DAYS, READINGS, SEGMENTS, WINDOWS
from keelwatch.spark.tasks import Failed
from keelwatch.stages.bronze import read_day
from keelwatch.stages.frames import to_arrow
from keelwatch.stages.maintenance.final_days import without_final_days
from keelwatch.stages.run import Outcome, Run
from keelwatch.stages.sources import DaySources, day_sources
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.profile import Profile

OUTPUTS = (WINDOWS, SEGMENTS, DATA_QUALITY)
_DAY = timedelta(days=1)
_NOTHING = DaySources()
_MOST_DAYS_PER_TASK = 32
_MOST_WINDOWS_PER_TASK = 100_000

Sources = dict[EngineKey, dict[date, DaySources]]


@dataclass(frozen=True)
class PrepareJob:
    readings: EngineFiles
    outputs: tuple[EngineFiles, ...]
    days: dict[date, str]  # with the digest of each one's inputs
    announced: dict[date, dict[str, Counter[str]]]
    # An engine's first job clears all its pending days, so that no two rewrite one file.
    cleared: frozenset[date]
    profile: Profile
    window: timedelta
    hold: timedelta | None


def prepare(run: Run) -> Outcome:
    sources = day_sources(run.lake.records(FILES, run.scope.rows))
    outcome = Outcome()
    pending = without_final_days(run.lake, outdated_days(run, sources), outcome)
    jobs = _jobs(run, pending, sources) if pending else []
    count = sum(map(len, pending.values()))
    results = run.tasks(f"preparing {count} engine-days", prepare_days, jobs)
    for job, result in zip(jobs, results, strict=True):
        if isinstance(result, Failed):
            engine = job.readings.engine
            outcome.fail("prepare", *engine, min(pending[engine]), result.reason)
    failed = outcome.failed_engines()
    finished = [
        result
        for job, result in zip(jobs, results, strict=True)
        if not isinstance(result, Failed) and job.readings.engine not in failed
    ]
    records = [record for _, days in finished for record in days]
    if records:
        # Until the last commit the days count as pending, whatever a later run's inputs are.
        run.lake.put(PREPARED_DAYS, [record | {"input_hash": ""} for record in records])
        for i, table in enumerate(OUTPUTS):
            run.lake.commit(table, [changes[i] for changes, _ in finished])
        run.lake.put(PREPARED_DAYS, records)
    outcome.done = len(records)
    run.record_failures(["prepare"], outcome)
    return outcome


def outdated_days(run: Run, sources: Sources) -> dict[EngineKey, dict[date, str]]:
    """Days whose files, lead-in or settings differ from those that they were prepared with."""
    prepared = by_engine(run.lake.records(PREPARED_DAYS, run.scope.rows))
    pending: dict[EngineKey, dict[date, str]] = defaultdict(dict)
    for engine in sorted(sources.keys() | prepared.keys()):
        files, done = sources[engine], {r["day"]: r["input_hash"] for r in prepared[engine]}
        hold = run.config.vessel(engine.vessel_id).hold
        settings = digest(
            run.config.profile(*engine).preparation_fingerprint(), run.config.window, hold
        )
        for day in filter(run.scope.reaches, sorted(files.keys() | done.keys())):
            own, eve = files.get(day, _NOTHING), files.get(day - _DAY, _NOTHING)
            inputs = digest(settings, own.versions, eve.versions, *own.expected)
            if done.get(day) != inputs or run.scope.redoes(day):
                pending[engine][day] = inputs
    return pending


def _jobs(
    run: Run, pending: dict[EngineKey, dict[date, str]], sources: Sources
) -> list[PrepareJob]:
    readings = run.lake.engine_files(READINGS)
    outputs = [run.lake.engine_files(table) for table in OUTPUTS]
    window = run.config.window
    size = max(1, min(_MOST_DAYS_PER_TASK, _MOST_WINDOWS_PER_TASK * window // _DAY))
    jobs = []
    for engine, inputs in pending.items():
        for start in range(0, len(inputs), size):
            days = dict(list(inputs.items())[start : start + size])
            cleared = frozenset(() if start else inputs)
            stored = [files(engine) for files in outputs]
            jobs.append(
                PrepareJob(
                    readings(engine).around({*days, *(day - _DAY for day in days)}),
                    tuple(s.around(cleared) if cleared else s.only([]) for s in stored),
                    days,
                    {day: sources[engine][day].announced(engine.engine_id, day) for day in days},
                    cleared,
                    run.config.profile(*engine),
                    window,
                    run.config.vessel(engine.vessel_id).hold,
                )
            )
    return jobs


def prepare_days(job: PrepareJob) -> tuple[list[Change], list[Record]]:
    from keelwatch_udfs.preparation.day import lead_in, prepare_day  # imports numba

    rows: dict[Table, list[pa.Table]] = defaultdict(list)
    records = []
    for day, inputs in job.days.items():
        times, values = read_day(job.readings, day, lead_in(job.window, job.hold))
        prepared = prepare_day(
            day, times, values, job.profile, job.window, job.hold, job.announced[day]
        )
        records.append({**job.readings.engine._asdict(), "day": day, "input_hash": inputs})
        if prepared:
            rows[WINDOWS].append(with_day(to_arrow(prepared.windows), day))
            rows[SEGMENTS].append(with_day(to_arrow(prepared.segments), day))
            rows[DATA_QUALITY].append(with_day(pa.Table.from_pylist(prepared.quality), day))
            records[-1] |= _summary(prepared.windows, job.window)
    return [files.replace(job.cleared, rows[files.table]) for files in job.outputs], records


def _summary(windows: dict[str, np.ndarray], window: timedelta) -> Record:
    content = hashlib.sha256()
    for name, column in windows.items():
        content.update(name.encode() + column.tobytes())
    hours, states, starts = window / timedelta(hours=1), windows["state"], windows["window_start"]
    return {
        "output_hash": content.hexdigest()[:16],
        "first_at": starts[0].item(),
        "last_at": starts[-1].item() + window,
        "under_way_from": next(iter(starts[states == "under_way"].tolist()), None),
        "known_hours": hours * (states != "unknown").sum(),
        "running_hours": hours * np.isin(states, ["manoeuvring", "under_way"]).sum(),
        "under_way_hours": hours * (states == "under_way").sum(),
        "coverage": windows["coverage"].sum() * hours / 24,
    }
