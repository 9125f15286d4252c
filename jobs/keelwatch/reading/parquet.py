"""Parquet files."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from keelwatch.config.vessel import Vessel
from keelwatch.reading import limits
from keelwatch.reading.packing import Member
from keelwatch.reading.source import Source, typed_source


def parquet_sources(member: Member, vessel: Vessel) -> Iterator[Source]:
    with member.seekable() as stream:
        file = pq.ParquetFile(stream, buffer_size=1 << 14, pre_buffer=False)
        about = file.metadata
        limits.check_columns(about.num_columns)
        limits.check_file_size(8 * about.num_rows * about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_unpacked(sum(group.total_byte_size for group in groups), stream.seek(0, 2))
        rows, source = limits.CELLS_PER_BLOCK // max(1, about.num_columns), None
        for batch in file.iter_batches(rows, use_threads=False):
            source = typed_source(pa.Table.from_batches([batch]), vessel, source)
            yield source
