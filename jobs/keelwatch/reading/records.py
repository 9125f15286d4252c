"""Small tables that people keep by hand: known faults, maintenance and verdicts."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from keelwatch.config.vessel import Logging
from keelwatch.reading.tags import plain
from keelwatch.reading.timestamps import Clock
from keelwatch_udfs.engine.errors import KeelwatchError

_LARGEST_BYTES = 50 << 20
Cells = dict[str, Any]  # text, a time or None


def read_records(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    times: Sequence[str],
    logging: Logging = Logging(),  # noqa: B008 - frozen
) -> dict[int, Cells]:
    """Rows by line number. Columns match by name, and an absent or empty cell is None."""
    if path.stat().st_size > _LARGEST_BYTES:
        raise KeelwatchError(f"{path} is over the limit of 50 MB. Split it.")
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
        rows = _below_header(lines, path, required, [*required, *optional])
    except UnicodeError, csv.Error:
        raise KeelwatchError(f"{path} is not CSV in UTF-8. Save it as CSV UTF-8.") from None
    cells = pa.array([row[name] for row in rows.values() for name in times], pa.string())
    try:
        parsed = iter(Clock(logging).to_utc(cells).to_pylist() if len(cells) else [])
    except KeelwatchError as error:
        cause = str(error).partition(". ")[0]
        raise KeelwatchError(f"In {path}, {cause}. Write dates as 2026-03-14.") from None
    for line, row in rows.items():
        for name in times:
            text, row[name] = row[name], next(parsed)
            if text and row[name] is None:
                raise KeelwatchError(
                    f"{path}, line {line}: write {name} {text!r} as 2026-03-14 09:30."
                )
        if missing := [name for name in required if row[name] is None]:
            raise KeelwatchError(f"{path}, line {line}: {missing[0]} is empty. Fill it in.")
    return rows


def _below_header(
    lines: list[str], path: Path, required: Sequence[str], names: list[str]
) -> dict[int, Cells]:
    for number, line in enumerate(lines[:100]):
        for separator in ",;\t|":
            header = [plain(cell) for cell in next(csv.reader([line], delimiter=separator), [])]
            if {plain(name) for name in required} <= set(header):
                reader = csv.reader(
                    lines[number + 1 :], delimiter=separator, skipinitialspace=True, strict=False
                )
                rows: dict[int, Cells] = {}
                for row in reader:
                    cells = dict(zip(header, map(str.strip, row), strict=False))
                    if any(cells.values()):
                        place = number + 1 + reader.line_num
                        rows[place] = {name: cells.get(plain(name)) or None for name in names}
                return rows
    raise KeelwatchError(f"{path} needs a header with the columns {', '.join(required)}.")
