"""Reading a day of one engine's second-level values, in a task."""

from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from keelwatch.lake.declaration import NUMBER
from keelwatch.lake.engine_files import EngineFiles, midnight
from keelwatch.lake.tables import READINGS
from keelwatch.reading.readings import TIME, microseconds


class DayReader:
    """Keeps what it last read: a day's end is the next one's lead-in, and a file may hold both."""

    def __init__(self, readings: EngineFiles) -> None:
        self._readings = readings
        self._metadata: dict[str, pq.FileMetaData] = {}
        self._held: dict[tuple[str, int], pa.Table] = {}

    def read(self, day: date, lead_in: timedelta) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Times and channels from the lead-in on, reading only the row groups that they need."""
        since, until = midnight(day) - lead_in, midnight(day + timedelta(days=1))
        held, self._held = self._held, {}
        for file in self._readings.files:
            if file.touches([since.date(), day]):
                with (self._readings.folder / file.path).open() as source:
                    stored = pq.ParquetFile(source, metadata=self._metadata.get(file.path))
                    self._metadata[file.path] = stored.metadata
                    for group in _row_groups(stored, since, until):
                        place = file.path, group
                        self._held[place] = held[place] if place in held else _read(stored, group)
        return _arrays(list(self._held.values()), since, until)


def _read(stored: pq.ParquetFile, group: int) -> pa.Table:
    names = [TIME] + [field.name for field in stored.schema_arrow if field.type == NUMBER]
    return READINGS.conform(stored.read_row_group(group, names, use_threads=False))


def _arrays(
    pieces: list[pa.Table], since: datetime, until: datetime
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    if not pieces:
        return np.array([], dtype=np.int64), {}
    rows = pa.concat_tables(pieces, promote_options="default")
    times = microseconds(rows)
    if (times[1:] < times[:-1]).any():
        rows = rows.sort_by(TIME)
        times = microseconds(rows)
    first, last = np.searchsorted(times, [int(t.timestamp()) * 1_000_000 for t in (since, until)])
    rows = rows.slice(first, last - first).drop_columns(TIME)
    # OPTIMIZE gives a file every ship's columns.
    logged = [name for name in rows.column_names if rows[name].null_count < len(rows)]
    return times[first:last], {name: rows[name].to_numpy() for name in logged}


def _row_groups(stored: pq.ParquetFile, since: datetime, until: datetime) -> list[int]:
    column = next(i for i in range(len(stored.schema)) if stored.schema.column(i).path == TIME)
    groups = []
    for i in range(stored.num_row_groups):
        span = stored.metadata.row_group(i).column(column).statistics
        if span is None or not span.has_min_max or (span.max >= since and span.min < until):
            groups.append(i)
    return groups
