"""Running stages in order, one run on a lake at a time, with a record of each."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from keelwatch.config.location import Location
from keelwatch.lake.lock import writing
from keelwatch.lake.tables import RUNS
from keelwatch.stages.ingest.landing import check_landing
from keelwatch.stages.ingest.stage import ingest
from keelwatch.stages.notify import notify
from keelwatch.stages.prepare import prepare
from keelwatch.stages.report import report
from keelwatch.stages.run import Outcome, Run, Scope
from keelwatch.stages.scoring.stage import score
from keelwatch.stages.training.stage import train
from keelwatch_udfs.engine.errors import KeelwatchError

STAGES = ("ingest", "prepare", "train", "score", "report", "notify")


@dataclass(frozen=True)
class Finished:
    stage: str
    seconds: float
    outcome: Outcome


def run_stages(
    run: Run,
    stages: tuple[str, ...] = STAGES,
    landing: Location | None = None,
    expected_through: date | None = None,
) -> Iterator[Finished]:
    def landed() -> Location:
        if landing is None:
            raise KeelwatchError("Ingest needs --landing, the folder with one sub-folder per ship.")
        return landing

    # A rerun of some days keeps the models that were in force, and reports on the present.
    # Only when `train` or `report` runs alone is the span meant for it.
    alone = run if len(stages) == 1 else replace(run, scope=replace(run.scope, first=None))
    present = run if len(stages) == 1 else replace(run, scope=Scope(run.scope.vessels))
    work: dict[str, Callable[[], Outcome]] = {
        "ingest": lambda: ingest(run, landed()),
        "prepare": lambda: prepare(run),
        "train": lambda: train(alone),
        "score": lambda: score(run, expected_through),
        "report": lambda: report(present),
        "notify": lambda: notify(run),
    }
    if "ingest" in stages:
        check_landing(landed(), run.lake.root)
    else:
        run.lake.check()
    with writing(run.lake, run.announce):
        run.lake.create()
        for stage in stages:
            yield timed(run, stage, work[stage])


def timed(run: Run, stage: str, work: Callable[[], Outcome]) -> Finished:
    started_at, began = datetime.now(UTC), time.perf_counter()
    outcome = work()
    seconds = time.perf_counter() - began
    counts = {"done": outcome.done, "failed": len(outcome.failures)}
    run.lake.append(
        RUNS, [{"started_at": started_at, "stage": stage, "seconds": seconds, **counts}]
    )
    return Finished(stage, seconds, outcome)
