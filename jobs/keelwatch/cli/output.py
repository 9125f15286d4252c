"""Printing rows for people, spreadsheets and programs. Users' text stays text in each."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_PIPED_WIDTH = 200


def console(stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        markup=False,
        highlight=False,
        emoji=False,
        width=_PIPED_WIDTH if piped else None,
    )


def say(text: str, style: str | None = None, stderr: bool = False) -> None:
    console(stderr).print(printable(text), style=style, soft_wrap=True)


def printable(text: str) -> str:
    """Without the control characters by which a file or ship name could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Mapping[str, object]],
    style: str = "table",
    title: str | None = None,
) -> None:
    if style == "json":
        print("[", end="")
        for number, row in enumerate(rows):
            print("," * bool(number), _as_json({c: row[c] for c in columns}), sep="\n", end="")
        print("\n]")
    elif style == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_for_csv, columns))
        writer.writerows([_for_csv(row[c]) for c in columns] for row in rows)
    else:
        table = Table(
            box=box.SIMPLE_HEAD,
            title=title and Text(title),
            title_justify="left",
            pad_edge=False,
            collapse_padding=True,
        )
        for column in columns:
            table.add_column(Text(printable(column)), overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(_for_people(row[c]))) for c in columns))
        console().print(table)


def _as_json(value: object) -> str:
    return json.dumps(_for_json(value), default=str, ensure_ascii=False)


def _for_json(value: object) -> object:
    if isinstance(value, dict):
        return {name: _for_json(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Decimal):  # what SQL makes of a sum of integers
        return int(value) if value == int(value) else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _for_csv(value: object) -> object:
    value = _as_json(value) if isinstance(value, list | dict) else _for_json(value)
    starts_formula = isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@＝＋－＠]", value)
    return f"'{value}" if starts_formula else value


def _for_people(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC) if value.tzinfo else value:%Y-%m-%d %H:%M:%S}".removesuffix(
            ":00"
        )
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
