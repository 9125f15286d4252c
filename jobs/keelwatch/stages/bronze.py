"""Reading a day of one engine's second-level values, in a task."""

from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from keelwatch.lake.declaration import NUMBER
from keelwatch.lake.engine_files import EngineFiles, midnight
from keelwatch.lake.tables import READINGS
from keelwatch.reading.readings import TIME, microseconds


def read_day(
    readings: EngineFiles, day: date, lead_in: timedelta
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Times and channels from the lead-in on, reading only the row groups that they need."""
    since, until = midnight(day) - lead_in, midnight(day + timedelta(days=1))
    pieces = []
    for file in readings.files:
        if file.touches([since.date(), day]):
            with (readings.folder / file.path).open() as source:
                stored = pq.ParquetFile(source)
                names = [TIME] + [f.name for f in stored.schema_arrow if f.type == NUMBER]
                groups = _row_groups(stored, since, until)
                piece = stored.read_row_groups(groups, names, use_threads=False)
                pieces.append(READINGS.conform(piece))
    if not pieces:
        return np.array([], dtype=np.int64), {}
    rows = pa.concat_tables(pieces, promote_options="default")
    times = microseconds(rows)
    if (times[1:] < times[:-1]).any():
        rows = rows.sort_by(TIME)
        times = microseconds(rows)
    first, last = np.searchsorted(times, [int(t.timestamp()) * 1_000_000 for t in (since, until)])
    rows = rows.slice(first, last - first).drop_columns(TIME)
    return times[first:last], {name: rows[name].to_numpy() for name in rows.column_names}


def _row_groups(stored: pq.ParquetFile, since: datetime, until: datetime) -> list[int]:
    column = [stored.schema.column(i).path for i in range(len(stored.schema))].index(TIME)
    groups = []
    for i in range(stored.num_row_groups):
        span = stored.metadata.row_group(i).column(column).statistics
        if span is None or not span.has_min_max or (span.max >= since and span.min < until):
            groups.append(i)
    return groups
