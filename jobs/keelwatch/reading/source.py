"""What every file format offers the rest of the reader."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from keelwatch.config.vessel import Logging
from keelwatch.reading.columns import Layout, find_layout
from keelwatch.reading.numbers import is_text
from keelwatch.reading.timestamps import is_timestamp
from keelwatch_udfs.engine.errors import KeelwatchError

MISSHAPEN = "rows that are cut short or have too many cells"


class NoTableError(KeelwatchError):
    """A file holds no sensor data at all. In an archive or workbook, the others may."""


@dataclass
class Source:
    """One table of a file."""

    layout: Layout
    blocks: Iterable[pa.Table]  # the rows in order, with columns in the layout's positions
    decimal: str | None
    units: list[str] = field(default_factory=list)  # by column, if the file has a row of them
    # By reason, the rows that never reach a block. Complete once the blocks have been read.
    rejected: Counter[str] = field(default_factory=Counter)
    sheet: str | None = None  # in a workbook of several


def typed_source(rows: pa.Table, logging: Logging) -> Source:
    """For formats whose columns come with names."""
    columns = [c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in rows]
    timed = [
        i
        for i, column in enumerate(columns)
        if pa.types.is_timestamp(column.type)
        or (is_text(column) and any(map(_is_spelled_time, column[:5].drop_null().to_pylist())))
    ]
    layout = find_layout(rows.column_names, logging.time_column, timed)
    return Source(layout, [pa.table(columns, rows.column_names)], logging.decimal)


def _is_spelled_time(cell: str) -> bool:
    return is_timestamp(cell) and not cell.replace(".", "").isdigit()
