"""Running a function for many jobs on executors, so that one job's failure spares the rest."""

import pickle
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Protocol, TypeVar

from keelwatch.lake.engine_files import EngineKey
from keelwatch_udfs.engine.errors import KeelwatchError

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

Job = TypeVar("Job")
Result = TypeVar("Result")
_TASKS_PER_CORE = 4


@dataclass(frozen=True)
class Failed:
    reason: str


class Reading(Protocol):
    """A job that needs some days of some engines' windows."""

    @property
    def spans(self) -> Sequence[tuple[EngineKey, date, date]]: ...


Reader = TypeVar("Reader", bound=Reading)


def _attempt[Result](work: Callable[..., Result], *arguments: object) -> Result | Failed:
    try:
        return work(*arguments)
    except KeelwatchError as error:
        return Failed(str(error))
    except OSError as error:
        return Failed(f"{error}. Check the lake's free space and permissions, then run again")
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        return Failed(f"unexpected {type(error).__name__} in {where.name}: {error}")


def run_tasks[Job, Result](
    spark: SparkSession, work: Callable[[Job], Result], jobs: Sequence[Job]
) -> list[Result | Failed]:
    """For jobs that read their own files, which keeps second-level rows out of the JVM."""
    context = spark.sparkContext
    count = min(len(jobs), _TASKS_PER_CORE * context.defaultParallelism)
    # Dealt like cards, so that neighbours of similar cost end up in different tasks.
    hands = [list(enumerate(jobs))[first::count] for first in range(count)]

    def play(hand: list[tuple[int, Job]]) -> Iterator[tuple[int, Result | Failed]]:
        return ((number, _attempt(work, job)) for number, job in hand)

    results = dict(context.parallelize(hands, count).flatMap(play).collect())
    return [results[number] for number in range(len(jobs))]


def apply_to_windows[Reader: Reading, Result](
    spark: SparkSession,
    windows: DataFrame,
    work: Callable[[Reader, pd.DataFrame], Result],
    jobs: Sequence[Reader],
) -> list[Result | Failed]:
    """Call `work` in a pandas UDF with each job and its windows, in time order."""
    import pandas as pd
    from pyspark.sql import functions as F

    spans = [(n, *engine, *days) for n, job in enumerate(jobs) for engine, *days in job.spans]
    wanted = spark.createDataFrame(
        pd.DataFrame(spans, columns=["job", "vessel_id", "engine_id", "first", "last"]),
        "job int, vessel_id string, engine_id string, first date, last date",
    )
    vessels_by_span = defaultdict(list)
    for engine, first, last in (span for job in jobs for span in job.spans):
        vessels_by_span[first, last].append(engine.vessel_id)
    # Literal bounds let Delta skip files, which the join alone would not.
    in_some_span = _any_of(
        [
            F.col("vessel_id").isin(ids) & F.col("day").between(*days)
            for days, ids in vessels_by_span.items()
        ]
    )
    shared = spark.sparkContext.broadcast([pickle.dumps(job) for job in jobs])

    def udf(key: tuple[int, int], rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.drop(columns=["job", "task"]).dropna(axis="columns", how="all")
        rows = rows.sort_values(["vessel_id", "engine_id", "window_start"], ignore_index=True)
        result = _attempt(work, pickle.loads(shared.value[key[0]]), rows)
        return pd.DataFrame({"job": [key[0]], "result": [pickle.dumps(result)]})

    tasks = min(len(jobs), _TASKS_PER_CORE * spark.sparkContext.defaultParallelism)
    collected = (
        windows.where(in_some_span)
        .join(F.broadcast(wanted), ["vessel_id", "engine_id"], "inner")
        .where(F.col("day").between(F.col("first"), F.col("last")))
        .drop("first", "last")
        .withColumn("task", F.col("job") % tasks)
        .repartitionById(tasks, "task")
        .groupBy("job", "task")
        .applyInPandas(udf, "job int, result binary")
        .collect()
    )
    shared.destroy()
    results = {row.job: pickle.loads(row.result) for row in collected}
    missing = Failed("silver/windows lacks its days. Run `keelwatch prepare --from` for them")
    return [results.get(number, missing) for number in range(len(jobs))]


def _any_of[Result](conditions: list[Result]) -> Result:
    """A balanced OR: a chain of thousands would overflow the planner's stack."""
    while len(conditions) > 1:
        conditions = [reduce(or_, conditions[i : i + 2]) for i in range(0, len(conditions), 2)]
    return conditions[0]
