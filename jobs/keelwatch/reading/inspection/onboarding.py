"""From a ship's files to its config, in one call."""

from dataclasses import replace

from keelwatch.config.fleet import Config
from keelwatch.config.location import Location
from keelwatch.reading.inspection.draft import Draft, draft_config
from keelwatch.reading.inspection.files import Inspection, inspect
from keelwatch.reading.inspection.settling import settled_inspection


def onboard(
    path: Location,
    config: Config | None = None,
    vessel_id: str | None = None,
    every_file: bool = False,
) -> tuple[Draft, Inspection]:
    """The draft, and the files as they look under it."""
    given = config or Config()
    found = settled_inspection(lambda trial: inspect(path, given, vessel_id, every_file, trial))
    draft = draft_config(found)
    return draft, replace(found, config=draft.config())
