"""Where and how the ship sailed, and which of those windows were anomalies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.lake.declaration import COUNT, FLAG, NUMBER
from keelwatch.lake.tables import SCORES, SURVEY_SCORES
from keelwatch.report.data.series import Grid, Series, firsts, notable
from keelwatch.report.data.sources import Slice, numbers, seconds
from keelwatch.report.span import Span
from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.declaration import Operation

MOST_ANOMALIES = 1200
_SAMPLES = 1500
_TRACE_BUCKETS = 600
_SCORED = {
    column.name
    for column in (*SCORES.columns, *SURVEY_SCORES.columns)
    if column.type in (NUMBER, COUNT, FLAG)
}


@dataclass(frozen=True)
class Voyage:
    """Columns are window means, by channel."""

    operation: Operation
    grid: Grid
    trace: Series  # the highs and lows of the pace
    sample: Series  # evenly spaced, with `is_normal`
    anomalies: Series  # with `score` and `cluster`

    @property
    def pace(self) -> str | None:
        return next((name for name in paces(self.operation) if self.trace.has(name)), None)

    @property
    def normal(self) -> Series:
        return self.sample.take(self.sample["is_normal"] == 1)


def paces(operation: Operation, of_engine: bool = False) -> list[str]:
    """The first of these that was logged shows what the ship, or the engine, was doing."""
    ship = None if of_engine else operation.ground_speed
    return [name for name in (ship, operation.speed, *operation.load) if name]


def read_scores(scores: Slice) -> Series:
    """Of gold/scores or gold/survey_scores."""
    pieces = []
    for batch in scores.batches({"window_start", *_SCORED}.__contains__):
        names = [name for name in batch.column_names if name in _SCORED]
        pieces.append(Series(seconds(batch), {name: numbers(batch, name) for name in names}))
    return Series.join(pieces)


def shown_anomalies(scores: Series, span: Span) -> Series:
    """All of them or, when they are too many, each pattern's strongest in each stretch of time."""
    anomalies = scores.take(scores["is_anomaly"] == 1)
    if len(anomalies) <= MOST_ANOMALIES:
        return anomalies
    patterns, pattern = np.unique(anomalies["cluster"], return_inverse=True)
    groups = (
        Grid(span, MOST_ANOMALIES // len(patterns)).of(anomalies.time) * len(patterns) + pattern
    )
    order = np.lexsort((-anomalies["score"], groups))
    return anomalies.take(np.sort(order[firsts(groups[order])]))


def read_voyage(windows: Slice, scores: Series, span: Span, operation: Operation) -> Voyage:
    batches = windows.batches(lambda name: name in ("window_start", "state") or "_mean" in name)
    return voyage_of(map(_means, batches), scores, span, operation)


def voyage_of(pieces: Iterable[Series], scores: Series, span: Span, operation: Operation) -> Voyage:
    grid, shown = Grid(span, _TRACE_BUCKETS), shown_anomalies(scores, span)
    flagged = scores.time[scores["is_anomaly"] == 1]
    traces, samples, found = [], [], []
    for rows in pieces:
        pace = [rows[name] for name in paces(operation) if rows.has(name)][:1]
        traces.append(rows.take(notable(grid.of(rows.time), pace)))
        found.append(rows.take(np.isin(rows.time, shown.time)))
        sample = rows.take(firsts(Grid(span, _SAMPLES).of(rows.time)))
        is_normal = (sample["is_under_way"] != 0) & ~np.isin(sample.time, flagged)
        samples.append(Series(sample.time, sample.columns | {"is_normal": is_normal * 1.0}))
    located = Series.join(found)
    verdicts = shown.take(np.searchsorted(shown.time, located.time))
    anomalies = Series(located.time, located.columns | verdicts.columns)
    return Voyage(operation, grid, Series.join(traces), Series.join(samples), anomalies)


def _means(batch: pa.Table) -> Series:
    columns = {}
    for column in batch.column_names:
        stem, _, unit = column.rpartition("_mean")
        if stem and ch.statistic_column(stem + unit, "mean") == column:
            columns[stem + unit] = numbers(batch, column)
    columns["is_under_way"] = pc.equal(batch["state"], "under_way").cast(pa.float64()).to_numpy()
    return Series.join([Series(seconds(batch), columns)])
