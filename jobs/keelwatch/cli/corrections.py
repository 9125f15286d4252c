"""Commands that correct what the lake holds."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from keelwatch.cli.options import ConfigFile, LakeUri, parse_time, time_option
from keelwatch.cli.stages import SOME_FAILED

if TYPE_CHECKING:
    from keelwatch.stages.run import Run

commands = typer.Typer()
_LISTED = ["withdrawal_id", "vessel_id", "path", "from_at", "until_at", "note"]


def _parse_end(text: str) -> datetime:
    """A bare day is included, as in every other --to."""
    try:
        date.fromisoformat(text)
    except ValueError:
        return parse_time(text)
    return parse_time(text) + timedelta(days=1)


def _correct(uri: str, config: str | None, change: Callable[[Run], str]) -> None:
    """`change` gives the ship that it changed, whose tables and pages are then made again."""
    from keelwatch.cli.output import say
    from keelwatch.cli.progress import activity, summarise
    from keelwatch.config.load import load_config
    from keelwatch.lake.store import Lake
    from keelwatch.planning.scope import Scope
    from keelwatch.stages.pipeline import holding_lake, run_stages, take_config
    from keelwatch.stages.run import Run

    has_failed = False
    with activity() as display:
        run = Run(Lake(uri), load_config(config), Scope(), display.announce, display.advance, say)
        with holding_lake(run):
            take_config(run)
            run.scope = Scope((change(run),))
        for finished in run_stages(run, ("prepare", "train", "score", "report")):
            summarise(finished)
            has_failed |= bool(finished.outcome.failures)
    if has_failed:
        raise typer.Exit(SOME_FAILED)


@commands.command()
def withdraw(
    lake: LakeUri,
    vessel: Annotated[str | None, typer.Option(metavar="ID", help="The ship.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Within the ship's folder, or a file_id.")
    ] = None,
    since: Annotated[datetime | None, time_option("--from", "The span's start, in UTC.")] = None,
    until: Annotated[
        datetime | None,
        typer.Option("--to", parser=_parse_end, metavar="TIME", help="Its end, or its last day."),
    ] = None,
    note: Annotated[str | None, typer.Option(help="Free text to keep with it.")] = None,
    undo: Annotated[str | None, typer.Option(metavar="ID", help="Put this one back.")] = None,
    is_listing: Annotated[bool, typer.Option("--list", help="List what is withdrawn.")] = False,
    config: ConfigFile = None,
) -> None:
    """Take a file, or a span of a ship's time, out of the tables. It can be undone."""
    from keelwatch.cli.output import print_rows, say
    from keelwatch.feedback.events import find_by_id
    from keelwatch.lake.store import Lake, of_vessels
    from keelwatch.lake.tables import WITHDRAWALS
    from keelwatch.stages.ingest import withdrawal

    is_whole = is_listing or undo or (vessel and (file or (since and until)))
    if not is_whole or sum(map(bool, (file, since or until, undo, is_listing))) != 1:
        raise typer.BadParameter(
            "give --vessel with --file or with --from and --to; or --undo; or --list"
        )
    if is_listing:
        opened, ships = Lake(lake).check(), of_vessels([vessel] if vessel else None)
        rows = opened.records(WITHDRAWALS, ships) if WITHDRAWALS in opened.tables() else []
        print_rows(_LISTED, rows)
        return

    def change(run: Run) -> str:
        if undo:
            row = find_by_id(
                run.lake.records(WITHDRAWALS), "withdrawal_id", undo, "withdraw --list"
            )
            withdrawal.undo(run, row)
            say("Put back.")
            return str(row["vessel_id"])
        if since and until:
            row = withdrawal.of_span(run.lake, str(vessel), since, until)
        else:
            row = withdrawal.of_file(run.lake, str(vessel), str(file))
        withdrawal.withdraw(run, row | {"note": note})
        say(f"Withdrawn. To put it back: keelwatch withdraw --undo {row['withdrawal_id']}")
        return str(vessel)

    _correct(lake, config, change)
