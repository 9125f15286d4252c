"""CSV and its relatives: find the table in the text, then parse it in blocks of bounded size."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from keelwatch.config.vessel import Logging
from keelwatch.reading.columns import find_layout, is_time_name
from keelwatch.reading.limits import LONGEST_LINE, check_columns
from keelwatch.reading.numbers import decimal_mark
from keelwatch.reading.packing import Member
from keelwatch.reading.source import MISSHAPEN, NoTableError, Source
from keelwatch.reading.timestamps import is_timestamp
from keelwatch_udfs.engine.errors import KeelwatchError

BLOCK_BYTES = 32 << 20
# Twice as fast as a whole block, which does not stay in the CPU's cache.
_PARSED_AT_ONCE = 2 * LONGEST_LINE
_SAMPLE_LINES = 120
# A comma comes last because it may be the decimal mark of a file that uses one of the others.
_SEPARATORS = "\t;|,"
_NUMBER = re.compile(r"[+\-−(]?[\d.,' \xa0]*\d([eE][+-]?\d+)?\)?")


def delimited_sources(member: Member, logging: Logging) -> Iterator[Source]:
    separator, rows = _split(_first_lines(member, logging.encoding))
    start, timed = _first_data_row(rows)
    typical = rows[start:]
    # Rows that begin with a lost signal are data too, not a header.
    while (
        start
        and len(rows[start - 1]) == len(typical[0])
        and is_timestamp(rows[start - 1][timed[0]])
    ):
        start -= 1
    names, units = _header(rows[:start], typical, timed)
    layout = find_layout(names, logging.time_column, timed)
    data = [row for row in rows[start:] if len(row) >= len(names)]
    cells = pa.array([row[i] for row in data for i in layout.values], pa.string())
    source = Source(layout, (), logging.decimal or decimal_mark(cells, separator in ",\t"), units)
    width = Counter(len(row) for row in rows[start:] if any(row)).most_common(1)[0][0]
    parser = _Parser(source, separator, width)
    source.blocks = parser.blocks(member.line_blocks(BLOCK_BYTES, logging.encoding), start)
    yield source


def _first_lines(member: Member, encoding: str) -> list[str]:
    lines: list[bytes] = []
    for block in member.line_blocks(1 << 16, encoding):
        lines += block.splitlines()
        if len(lines) >= _SAMPLE_LINES:
            break
    return [line.decode("utf-8-sig") for line in lines[:_SAMPLE_LINES]]


@dataclass(frozen=True)
class _Parser:
    source: Source
    separator: str
    width: int

    def blocks(self, texts: Iterator[bytes], skip: int) -> Iterator[pa.Table]:
        above = b""
        for text in texts:
            if not text.endswith((b"\n", b"\r")):
                if self._stops_within_a_number(text, above):
                    self.source.rejected[MISSHAPEN] += 1
                    return
                text += b"\n"
            try:
                # Unquoted numbers with a known mark are by far the usual case, and parse at once.
                table = self._parse(text, skip, pa.float64(), _PARSED_AT_ONCE)
            except pa.ArrowInvalid:
                text.decode()  # tells bad bytes from cells that are merely not numbers
                # In one piece, so that an open quote shows as a cell with several lines.
                table = self._parse(text, skip, pa.string(), len(text) + 1)
            yield table
            skip, above = 0, text[-(1 << 16) :]

    def _stops_within_a_number(self, last: bytes, above: bytes) -> bool:
        """A file cut in its last cell, as `33` for `331.2`, has the right number of cells."""
        separator = self.separator.encode()
        *others, cell = last.split(separator)
        tag = self.source.layout.tag
        rows = (line.split(separator) for line in reversed(above.splitlines()))
        alike = (
            row[-1]
            for row in rows
            if len(row) == len(others) + 1 == self.width
            and (tag is None or row[tag : tag + 1] == others[tag : tag + 1])
        )
        whole = re.match(rb"-?\d+", next(alike, b""))
        if not whole or not re.fullmatch(rb"-?[1-9]\d*", cell):
            return bool(re.fullmatch(rb"-?\d+[.,]", cell))
        return len(cell) < len(whole[0]) and 2 * abs(float(cell)) < abs(float(whole[0]))

    def _parse(self, text: bytes, skip: int, value_type: pa.DataType, piece: int) -> pa.Table:
        names, layout = [str(i) for i in range(self.width)], self.source.layout
        types = dict.fromkeys(names, pa.string()) | {str(i): value_type for i in layout.values}
        misfits: list[str] = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            misfits.append(row.text)
            return "skip"

        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skip, use_threads=False, block_size=piece
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, invalid_row_handler=set_aside),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                decimal_point=self.source.decimal or ".",
                strings_can_be_null=True,
            ),
        )
        lost = [row for row in misfits if row.strip(self.separator + ' "\x1a\x00')]
        if any("\n" in row.rstrip() for row in lost) or _swallowed_lines(table, text):
            raise KeelwatchError("a quoted cell runs over the end of its line. Close the quote")
        self.source.rejected[MISSHAPEN] += len(lost)
        return table


def _swallowed_lines(table: pa.Table, text: bytes) -> bool:
    """An unclosed quote in the last column takes the following rows into one cell."""
    last = table.column(table.num_columns - 1)
    if not pa.types.is_string(last.type) or b'"' not in text:
        return False
    return bool(pc.any(pc.match_substring_regex(last, r"\n[^\n]*\n")).as_py())


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The separator that cuts a time out of the most lines, and the lines' cells."""
    if not any(line.strip() for line in lines):
        raise NoTableError("it is empty. Have it sent again, or remove it")
    if any("\x00" in line for line in lines[:2]):
        raise UnicodeError

    def cut(separator: str, some: list[str]) -> list[list[str]]:
        rows = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            for line in some
        )
        return [[cell.strip() for cell in row] for row in rows]

    csv.field_size_limit(LONGEST_LINE)
    filled = [line for line in lines if re.search(r"\d", line)][-9:]
    votes = {s: sum(len(row) > 1 for row in cut(s, filled)) for s in _SEPARATORS}
    separator = next(s for s in _SEPARATORS if 2 * votes[s] > len(filled) or s == ",")
    return separator, cut(separator, lines)


def _first_data_row(rows: list[list[str]]) -> tuple[int, list[int]]:
    """The first row of full width with a time and a number, and where its times stand."""
    widths = Counter([len(row) for row in rows if any(row)][-9:])
    width = max(widths, key=lambda w: (widths[w], w), default=0)
    check_columns(max(map(len, rows)))
    named: set[int] = set()
    for number, row in enumerate(rows):
        timed = [i for i, cell in enumerate(row) if is_timestamp(cell, serial=i in named)]
        # A counter can look like an epoch, so a spelled-out time outranks a number.
        timed = [i for i in timed if i in named or not _NUMBER.fullmatch(row[i])] or timed
        has_value = any(_NUMBER.fullmatch(cell) for i, cell in enumerate(row) if i not in timed[:1])
        if timed and len(row) == width > 1 and (has_value or timed[0] in named):
            return number, timed
        named = {i for i, cell in enumerate(row) if is_time_name(cell)} or named
    raise NoTableError(
        f"no row among its first {_SAMPLE_LINES} holds a time and a value. Export it with times "
        "such as 2026-01-05 14:30:00, separated by commas, semicolons or tabs, or remove it"
    )


def _header(
    above: list[list[str]], data: list[list[str]], timed: list[int]
) -> tuple[list[str], list[str]]:
    """The column names and the units row, from among the titles above the data."""
    first = data[0]
    used = max(i for row in data for i, cell in enumerate(row) if cell) + 1
    used = min(used, len(first))
    filled = [row for row in above if any(row)]
    wide_enough = [
        row for row in filled if len(row) >= used and (row[used - 1] or is_time_name(row[timed[0]]))
    ]
    if not wide_enough:
        return _unnamed(first[:used], timed[0], bool(filled)), []
    named = [row for row in wide_enough if is_time_name(row[timed[0]])]
    names = named[0] if named else max(wide_enough, key=lambda row: len(set(row) - {""}))
    if any(names[len(first) :]):
        raise KeelwatchError(
            f"its header has {len(names)} cells and its rows {len(first)}. Export it again"
        )
    below = filled[filled.index(names) + 1 :]
    units = below[-1] if below and len(below[-1]) >= used else []
    is_data = sum(bool(_NUMBER.fullmatch(cell)) for cell in units) * 2 > used - 1
    return names[: len(first)], [] if is_data else units


def _unnamed(row: list[str], time: int, has_title: bool) -> list[str]:
    """Names for a headerless file: one channel, or long rows with a tag."""
    shape = "".join(
        "t" if i == time else "n" if _NUMBER.fullmatch(cell) else "w" for i, cell in enumerate(row)
    )
    names = {"t": "timestamp", "n": "value", "w": "tag"}
    if shape in ("tn", "twn", "wtn"):
        return [names[letter] for letter in shape]
    if shape in ("tnw", "twnw", "wtnw"):
        last = "quality" if row[-1].casefold() in ("good", "bad", "uncertain") else "unit"
        return [names[letter] for letter in shape[:-1]] + [last]
    cause = "no header as wide as its rows" if has_title else "no header"
    raise KeelwatchError(
        f"it has {cause} ({len(row)} cells). Name every column, and if decimals are written "
        "with commas, separate cells with semicolons"
    )
