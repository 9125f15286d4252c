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
        Path | None, typer.Option(metavar="FILE", help="Write the ship's config to this new file.")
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
    from keelwatch.reading.inspection.onboarding import onboard
    from keelwatch.reading.inspection.starter import starter_config
    from keelwatch_udfs.engine.errors import KeelwatchError

    if write_config and write_config.exists():
        raise KeelwatchError(f"{write_config} already exists. Give --write-config a new name.")
    asked = Location.parse(path), load_config(config), vessel, every_file
    draft, found = onboard(*asked) if write_config or not config else (None, files.inspect(*asked))
    rejected = [file for file in found.files if file["status"] == "rejected"]
    if style == "table":
        print_rows(list(found.files[0]), found.files, title=f"Files of {found.vessel_id}")
        if found.unread:
            say(f"{found.unread:,} more files are named like these; --all reads them too.\n")
    if style != "table" or found.seen:
        print_rows(_TAG_COLUMNS, found.tags(), style, "Tags, with values in the channel's unit")
    for file in rejected:
        say(f"{file['file']}: {file['problem']}.", "red", stderr=True)
    if draft and write_config:
        write_config.write_text(starter_config(draft), "utf-8")
        say(f"Wrote {write_config}. Its comments say what to check.", stderr=True)
        for setting in draft.questions:
            say(f"The files do not settle {setting}: choose it there first.", "red", stderr=True)
    elif draft and style == "table":
        say(f"The config behind this table, which --write-config saves:\n\n{starter_config(draft)}")
    if rejected:
        raise typer.Exit(SOME_FAILED)
