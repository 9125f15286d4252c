"""The pandas UDF that trains one engine's model and writes it."""

import json
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from keelwatch.lake.engine_files import Change, EngineFiles, EngineKey
from keelwatch.lake.store import Record
from keelwatch.lake.tables import PATTERNS, REGISTRY
from keelwatch.stages.training.schedule import Due
from keelwatch_udfs.engine.digests import seed_for
from keelwatch_udfs.engine.errors import TooLittleDataError
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.model.options import Methods

if TYPE_CHECKING:
    import pandas as pd

    from keelwatch_udfs.model.engine_model import EngineModel

_MOST_WINDOWS = 150_000
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class TrainJob:
    due: Due
    registry: EngineFiles
    patterns: EngineFiles
    sisters: tuple[EngineFiles, ...]
    alerted: list[tuple[float, float]]
    dismissed: list[tuple[float, list[str]]]  # open, but called normal: onset and signals
    profile: Profile
    methods: Methods
    config_hash: str

    @property
    def periods(self) -> list[tuple[datetime, datetime]]:
        """The baseline and, when retraining, the recent past; each of bounded size."""
        due, longest = self.due, _MOST_WINDOWS * self.methods.window
        recent = due.valid_from - min(self.methods.learning.history, longest)
        periods = [
            (max(due.trained_from, due.baseline_to - longest), due.baseline_to),
            (max(due.baseline_to, recent), due.valid_from),
        ]
        return [(first, last) for first, last in periods if first < last]

    @property
    def spans(self) -> list[tuple[EngineKey, date, date]]:
        days = [
            (first.date(), (last - timedelta.resolution).date()) for first, last in self.periods
        ]
        if days[-1][0] <= days[0][1]:
            days = [(days[0][0], days[-1][1])]
        return [(self.registry.engine, *span) for span in days]


@dataclass(frozen=True)
class Trained:
    lineage: Record
    registry: Change
    patterns: Change


def train_engine(job: TrainJob, frame: pd.DataFrame) -> Trained:
    from keelwatch.stages import registry
    from keelwatch_udfs.engine import storage
    from keelwatch_udfs.model.engine_model import FORMAT_VERSION

    due, day = job.due, job.due.valid_from.date()
    record = {
        **job.registry.engine._asdict(),
        **{
            name: getattr(due, name)
            for name in ("kind", "valid_from", "trained_from", "baseline_to")
        },
        "config_hash": job.config_hash,
    }
    try:
        model, facts, verdict = _fit(job, frame)
    except TooLittleDataError as error:
        verdict = {"is_accepted": False, "reason": str(error)}
        return Trained(record | verdict | {"overhauled_at": due.overhauled_at}, Change(), Change())

    spec, arrays = storage.dump(model)
    content = {"day": day, "format_version": FORMAT_VERSION, "spec": spec, "arrays": arrays}
    record |= facts | {"model_id": registry.model_id(job.registry, record | content)}
    trained = Trained(record | verdict | {"overhauled_at": due.overhauled_at}, Change(), Change())
    # A repeat of a training adds nothing, unless its stored copy is no longer whole.
    for file in (file for file in job.registry.files if file.touches([day])):
        rows = registry.rows_on(job.registry.only([file]), day)
        if any(registry.model_id(job.registry, row) == record["model_id"] for row in rows):
            break
        if file.rows == 1 and all(row["model_id"] == record["model_id"] for row in rows):
            trained.registry.removed.append(file)
    else:
        trained.registry.added.append(job.registry.write(REGISTRY.from_records([record | content])))
    if not any(
        row["model_id"] == record["model_id"] for row in registry.rows_on(job.patterns, day)
    ):
        keys = {"day": day, "model_id": record["model_id"]}
        patterns = [keys | pattern.row() for pattern in model.anomalies.patterns]
        trained.patterns.added.append(job.patterns.write(PATTERNS.from_records(patterns)))
    return trained


def _fit(job: TrainJob, frame: pd.DataFrame) -> tuple[EngineModel, Record, Record]:
    from keelwatch.stages.registry import load_model
    from keelwatch_udfs.model.training import accepting, challenge, complete_model
    from keelwatch_udfs.monitoring.monitor import fit_monitor, with_sisters
    from keelwatch_udfs.preparation.windows import Windows

    due, persistence = job.due, job.methods.persistence_windows
    windows = Windows.from_frame(frame, job.profile, job.methods.window)
    # A window that straddles valid_from is left to be scored.
    periods = [(first.timestamp(), last.timestamp()) for first, last in job.periods]
    windows = windows[windows.within(periods) & (windows.start + windows.seconds <= periods[-1][1])]
    healthy = windows.without(windows.within(job.alerted))
    earlier = load_model(job.registry, due.earlier) if due.earlier else None
    metrics: Record = {}
    if earlier and due.earlier and due.kind == "retrained":
        unseen_from = due.earlier["valid_from"].timestamp()
        contest = challenge(
            earlier.monitor,
            healthy,
            job.profile,
            due.baseline_to.timestamp(),
            unseen_from,
            persistence,
        )
        monitor = accepting(contest.monitor, windows, job.dismissed)
        metrics["error_ratio"] = contest.error_ratio
        reason = f"its held-out error is {contest.error_ratio:.2f} times the previous model's"
        verdict = {"is_accepted": contest.is_won or bool(job.dismissed), "reason": reason}
    else:
        monitor = fit_monitor(healthy, job.profile, due.baseline_to.timestamp(), persistence)
        lent = [
            load_model(files, model).monitor
            for files, model in zip(job.sisters, due.sisters, strict=True)
        ]
        monitor = with_sisters(monitor, lent)
        names = ", ".join(model["vessel_id"] for model in due.sisters)
        verdict = {
            "is_accepted": True,
            "reason": f"with limits from {names}" if lent else "a new baseline",
        }

    model = complete_model(
        monitor, healthy, job.profile, job.methods, seed_for(*job.registry.engine), earlier
    )
    metrics |= model.metrics()
    return model, {"windows": int(healthy.under_way.sum()), "metrics": json.dumps(metrics)}, verdict
