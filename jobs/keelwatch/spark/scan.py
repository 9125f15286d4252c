"""A table's files as a DataFrame, read by Arrow in tasks.

Spark's own reader would need each object store's Hadoop connector (700 MB for S3), and a second
set of credential settings.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from typing import TYPE_CHECKING

import pyarrow as pa

from keelwatch.lake.declaration import Table
from keelwatch.lake.engine_files import DataFile, EngineFiles, EngineKey, days_between
from keelwatch.lake.store import Lake

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def scan(
    spark: SparkSession, lake: Lake, table: Table, spans: Iterable[tuple[EngineKey, date, date]]
) -> DataFrame:
    """The rows of these engines, each from a first to a last day."""
    from pyspark.sql.pandas.types import from_arrow_schema

    days: dict[EngineKey, set[date]] = defaultdict(set)
    for engine, first, last in spans:
        days[engine] |= days_between(first, last)
    stored = lake.engine_files(table)
    files: list[DataFile] = [f for e in days for f in stored(e).files if f.touches(days[e])]
    names = [field.name for field in lake.delta(table).schema().fields]
    schema = pa.schema([*table.schema, *table.extra_fields(names)])
    folder = lake.root / table.name

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for file in (files[n] for batch in batches for n in batch["id"].to_pylist()):
            rows = EngineFiles(table, folder, file.engine, (file,)).read(days[file.engine])
            for name, value in file.engine._asdict().items():
                rows = rows.append_column(name, pa.repeat(value, len(rows)))
            widened = pa.concat_tables([schema.empty_table(), rows], promote_options="default")
            yield from (batch for batch in widened.to_batches() if len(batch))

    return spark.range(len(files)).mapInArrow(read, from_arrow_schema(schema))
