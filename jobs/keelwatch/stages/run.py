"""What every stage works with: the lake, the config, the slice asked for, and Spark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

import pyarrow.compute as pc

from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake, Record, of_vessels
from keelwatch.lake.tables import FAILURES, WINDOWS
from keelwatch.spark.scan import scan
from keelwatch.spark.session import start_spark
from keelwatch.spark.tasks import Failed, Job, Reader, Result, apply_to_windows, run_tasks
from keelwatch_udfs.engine.errors import KeelwatchError

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import SparkSession


@dataclass(frozen=True)
class Scope:
    """`first` redoes finished days from there on; `last` leaves later days for another run."""

    vessels: tuple[str, ...] = ()
    first: date | None = None
    last: date | None = None

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise KeelwatchError(f"--from {self.first} is after --to {self.last}. Swap them.")

    def has(self, vessel_id: str) -> bool:
        return not self.vessels or vessel_id in self.vessels

    def reaches(self, day: date) -> bool:
        return self.last is None or day <= self.last

    def redoes(self, day: date) -> bool:
        return self.first is not None and self.first <= day and self.reaches(day)

    @property
    def rows(self) -> pc.Expression:
        """Selects the scope's vessels in any table."""
        return of_vessels(self.vessels)


@dataclass
class Outcome:
    """What a stage did. Failures are of single files or engines; the others have finished."""

    done: int = 0
    failures: list[Record] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def fail(self, stage: str, vessel_id: str, subject: str, day: date | None, reason: str) -> None:
        self.failures.append(
            {
                "stage": stage,
                "vessel_id": vessel_id,
                "subject": subject,
                "day": day,
                "reason": reason,
            }
        )

    def failed_engines(self) -> set[EngineKey]:
        return {EngineKey(failure["vessel_id"], failure["subject"]) for failure in self.failures}


@dataclass
class Run:
    lake: Lake
    config: Config
    scope: Scope = Scope()
    # Told what the run is busy with, for a progress display.
    announce: Callable[[str], None] = lambda activity: None

    @property
    def spark(self) -> SparkSession:
        """Started on first use, so that a run with nothing to do needs no JVM."""
        return start_spark(self.config.spark, self.announce)

    def tasks(
        self, activity: str, work: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> list[Result | Failed]:
        if not jobs:
            return []
        spark = self.spark
        self.announce(activity)
        return run_tasks(spark, work, jobs)

    def on_windows(
        self,
        activity: str,
        work: Callable[[Reader, pd.DataFrame], Result],
        jobs: Sequence[Reader],
    ) -> list[Result | Failed]:
        if not jobs:
            return []
        from delta.tables import DeltaTable

        spark = self.spark
        self.announce(activity)
        if self.lake.root.is_local:
            windows = DeltaTable.forPath(spark, str(self.lake.root / WINDOWS.name)).toDF()
        else:
            windows = scan(spark, self.lake, WINDOWS, [span for job in jobs for span in job.spans])
        return apply_to_windows(spark, windows, work, jobs)

    def record_failures(self, stages: list[str], outcome: Outcome) -> None:
        unique = {(f["stage"], f["vessel_id"], f["subject"]): f for f in reversed(outcome.failures)}
        stale = pc.field("stage").isin(stages) & self.scope.rows
        self.lake.put(FAILURES, list(unique.values()), remove=stale)
