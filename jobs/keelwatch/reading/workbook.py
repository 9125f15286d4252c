"""Excel workbooks. Each sheet is written out as text, so that one reader finds every table."""

import csv
import tempfile
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import Any

from keelwatch.config.vessel import Logging
from keelwatch.reading import limits
from keelwatch.reading.delimited import delimited_sources
from keelwatch.reading.numbers import as_text
from keelwatch.reading.packing import Member, checked_zip
from keelwatch.reading.source import NoTableError, Source
from keelwatch_udfs.engine.errors import KeelwatchError


def workbook_sources(member: Member, logging: Logging) -> Iterator[Source]:
    """Sheets without a table of readings, such as notes, are passed over."""
    import openpyxl

    as_utf8, found = logging.model_copy(update={"encoding": "utf-8"}), False
    with member.seekable() as stream, tempfile.TemporaryDirectory() as scratch:
        if "xl/workbook.xml" not in checked_zip(stream).namelist():
            raise KeelwatchError("it is not an Excel workbook. Save it as xlsx or CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        filled = [sheet for sheet in sheets if next(sheet.iter_rows(), None) is not None]
        for sheet in filled:
            text = Path(scratch, "sheet")
            _write(sheet, text, logging.decimal)
            try:
                (source,) = delimited_sources(
                    Member(member.name, partial(text.open, "rb")), as_utf8
                )
            except NoTableError:
                continue
            source.sheet, found = sheet.title if len(filled) > 1 else None, True
            yield source
    if not found:
        raise NoTableError("no sheet has rows with a time and a value. Add them, or remove it")


def _write(sheet: Any, path: Path, decimal: str | None) -> None:
    sheet.reset_dimensions()  # writers often state them wrongly
    width = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        for row in sheet.iter_rows():
            cells = [as_text(_shown(cell), decimal) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            limits.check_columns(width := max(width, len(cells)))
            if cells:
                writer.writerow(cells + [None] * (width - len(cells)))


def _shown(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return " ".join(value.split())
    if isinstance(value, datetime):
        is_day = value.time() == time() and "h" not in cell.number_format.lower()
        return value.date() if is_day else value
    is_percentage = isinstance(value, int | float) and cell.number_format.endswith("0%")
    return round(100.0 * value, 12) if is_percentage else value
