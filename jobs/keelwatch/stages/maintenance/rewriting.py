"""Running tasks that rewrite files, so that one damaged file spares the rest."""

from collections.abc import Callable, Sequence
from typing import Protocol

from keelwatch.lake.engine_files import Change, EngineFiles
from keelwatch.spark.tasks import Failed
from keelwatch.stages.run import Outcome, Run


class Rewriting(Protocol):
    @property
    def stored(self) -> EngineFiles: ...


def rewrite[Job: Rewriting](
    run: Run, doing: str, work: Callable[[Job], Change], jobs: Sequence[Job], outcome: Outcome
) -> list[Change]:
    if not jobs:
        return []
    activity = f"{doing} {jobs[0].stored.table.name}"
    changes = []
    for job, result in zip(jobs, run.tasks(activity, work, jobs), strict=True):
        if isinstance(result, Failed):
            outcome.fail(
                "maintain",
                job.stored.engine.vessel_id,
                job.stored.engine.engine_id or "its files",
                None,
                f"{activity}: {result.reason}",
            )
        else:
            changes.append(result)
    return changes
