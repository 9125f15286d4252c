"""Columns that many tables share."""

import re

from keelwatch.lake.declaration import DATE, TEXT, TIME, Column

VESSEL = Column("vessel_id", TEXT, "The ship: the name of its folder in the landing area")
ENGINE = (VESSEL, Column("engine_id", TEXT, "The engine on that ship, ME1 unless configured"))
DAY = Column("day", DATE, "The UTC day")
ENGINE_DAY = (*ENGINE, DAY)
WINDOW_START = Column("window_start", TIME, "Start of the window")
MODEL_ID = Column("model_id", TEXT, "The model in force, in models/registry")


def describe(name: str) -> str:
    """A channel's label and unit, as far as its name alone tells."""
    from keelwatch_udfs.engine.profile import profile_of  # too slow for the quick commands

    channel = profile_of(kind="dual_fuel").channel(name)
    if channel is None:
        return f"The channel {name}"
    return f"{channel.label} ({channel.unit})" if channel.unit else channel.label


def describe_statistic(column: str) -> str:
    match = re.fullmatch(r"(.+?)_(mean|std|(?:held_)?m(?:in|ax)|coverage)(_[a-z0-9]+)?", column)
    return f"{describe(match[1] + (match[3] or ''))}: {match[2]}" if match else column
