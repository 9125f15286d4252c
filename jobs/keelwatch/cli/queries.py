"""Commands that read the lake. None starts a JVM."""

from datetime import datetime
from itertools import islice
from typing import Annotated

import typer

from keelwatch.cli.options import FromDay, LakeUri, OutputFormat, ToDay, Vessels, time_option

commands = typer.Typer()
_MOST_TABLE_ROWS = 200


@commands.command()
def alerts(
    lake: LakeUri,
    vessel: Vessels = None,
    only_open: Annotated[
        bool, typer.Option("--open", help="Leave out ended and dismissed ones.")
    ] = False,
    first: FromDay = None,
    last: ToDay = None,
    style: OutputFormat = "table",
) -> None:
    """List the alerts, open and severe ones first."""
    from keelwatch.cli.output import print_rows, say
    from keelwatch.lake.store import Lake
    from keelwatch.lake.tables import ALERTS
    from keelwatch.queries.overview import alert_state, is_open, listed_alerts

    rows = listed_alerts(Lake(lake).check(), vessel, first, last)
    rows = [row for row in rows if is_open(row) or not only_open]
    if style != "table":
        print_rows(ALERTS.schema.names, rows, style)
    elif not rows:
        say("No alerts. `keelwatch status` shows whether each engine is being monitored.")
    else:
        shown = [
            {
                "alert": f"{row['alert_id']}\nraised {row['raised_at']:%Y-%m-%d %H:%M}",
                "engine": f"{row['vessel_id']}\n{row['engine_id']}",
                "severity": f"{row['severity']}\n{alert_state(row)}",
                "finding": f"{row['summary']}.\nLikely: {row['diagnosis']}.\n{row['advice']}\n",
            }
            for row in rows
        ]
        print_rows(list(shown[0]), shown)


@commands.command()
def status(
    lake: LakeUri, vessel: Vessels = None, last: ToDay = None, style: OutputFormat = "table"
) -> None:
    """Show each engine's latest status, the most pressing first."""
    from keelwatch.cli.output import print_rows
    from keelwatch.lake.store import Lake
    from keelwatch.queries.overview import engine_statuses

    columns = ["vessel_id", "engine_id", "day", "status", "open_alerts", "last_data", "reason"]
    print_rows(columns, engine_statuses(Lake(lake).check(), vessel, last), style)


@commands.command()
def sql(
    statement: Annotated[str, typer.Argument(metavar="SQL", help="Such as: FROM gold.alerts")],
    lake: LakeUri,
    as_of: Annotated[
        datetime | None, time_option("--as-of", "See the tables as they were.")
    ] = None,
    style: OutputFormat = "table",
) -> None:
    """Query the lake in DuckDB's SQL."""
    from keelwatch.cli.output import print_rows, say
    from keelwatch.lake.store import Lake
    from keelwatch.queries.sql import query

    result = query(Lake(lake).check(), statement, as_of)
    names = result.schema.names
    # A join may repeat a name, and each column must keep its own values.
    columns = [f"{name}_{i + 1}" if name in names[:i] else name for i, name in enumerate(names)]
    rows = (row for batch in result for row in batch.rename_columns(columns).to_pylist())
    print_rows(columns, islice(rows, _MOST_TABLE_ROWS if style == "table" else None), style)
    if next(rows, None):
        say(f"These are the first {_MOST_TABLE_ROWS} rows. --format csv gives them all.")


@commands.command()
def catalog(
    lake: LakeUri,
    prefix: Annotated[str, typer.Option(help="Goes before bronze, gold and the rest.")] = "",
) -> None:
    """Print the Spark SQL that registers every table in a catalog."""
    from keelwatch.lake.store import Lake
    from keelwatch.queries.sql import catalog_statements

    print(*(f"{line};" for line in catalog_statements(Lake(lake).check(), prefix)), sep="\n")


@commands.command()
def dictionary() -> None:
    """Print every table's columns and their meaning, as Markdown."""
    from keelwatch.queries import dictionary

    print(dictionary.dictionary(), end="")
