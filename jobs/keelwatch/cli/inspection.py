"""The command for onboarding a ship."""

from pathlib import Path
from typing import Annotated

import typer

from keelwatch.cli.options import ConfigFile, OutputFormat
from keelwatch.cli.stages import SOME_FAILED

commands = typer.Typer()

_TAG_COLUMNS = ["tag", "unit", "engine_id", "channel", "values", "min", "mean", "max", "problem"]


@commands.command()
def inspect(
    path: Annotated[str, typer.Argument(help="A file, or one ship's folder.")],
    config: ConfigFile = None,
    vessel: Annotated[str | None, typer.Option(help="By default, the folder's name.")] = None,
    write_config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a starter config to this new file.")
    ] = None,
    every_file: Annotated[
        bool, typer.Option("--all", help="Read every file, not three of each kind.")
    ] = False,
    style: OutputFormat = "table",
) -> None:
    """Show what files hold, how each tag would map, and what is wrong. Changes nothing."""
    from keelwatch.cli.output import print_rows, say
    from keelwatch.config.load import load_config
    from keelwatch.config.location import Location
    from keelwatch.reading.inspection import files
    from keelwatch.reading.inspection.starter import starter_config
    from keelwatch_udfs.engine.errors import KeelwatchError

    if write_config and write_config.exists():
        raise KeelwatchError(f"{write_config} already exists. Give --write-config a new name.")
    found = files.inspect(Location.parse(path), load_config(config), vessel, every_file)
    rejected = [file for file in found.files if file["status"] == "rejected"]
    if style == "table":
        print_rows(list(found.files[0]), found.files, title=f"Files of {found.vessel_id}")
        if found.unread:
            say(f"{found.unread:,} more files are named like these; --all reads them too.\n")
    if style != "table" or found.seen:
        print_rows(_TAG_COLUMNS, found.tags(), style, "Tags, with values in the channel's unit")
    for file in rejected:
        say(f"{file['file']}: {file['problem']}.", "red", stderr=True)
    if write_config:
        write_config.write_text(starter_config(found), "utf-8")
        say(f"Wrote {write_config}. Edit it, then inspect again with --config.", stderr=True)
    elif style == "table" and not config:
        say(f"A starter config, which --write-config saves:\n\n{starter_config(found)}")
    if rejected:
        raise typer.Exit(SOME_FAILED)
