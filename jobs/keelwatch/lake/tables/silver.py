"""Cleaned and aggregated data."""

from keelwatch.lake.declaration import COUNT, ENGINE_KEY, FLAG, NUMBER, TEXT, TIME, Column, Table
from keelwatch.lake.tables.common import ENGINE_DAY, WINDOW_START, describe_statistic

_STATE = Column("state", TEXT, "idle, manoeuvring or under_way; unknown without speed or load")

WINDOWS = Table(
    "silver/windows",
    "Time-weighted mean, std, min, max and coverage of each channel, and the voyage state",
    (*ENGINE_KEY, "window_start"),
    (
        *ENGINE_DAY,
        WINDOW_START,
        _STATE,
        Column("unstable", FLAG, "Whether the ship's speed is changing faster than the limit"),
        Column("acceleration_kn_per_min", NUMBER, "Change of ground speed"),
        Column("coverage", NUMBER, "Share of the window with valid values, averaged over channels"),
    ),
    partition=ENGINE_KEY,
    describe_extra=describe_statistic,
)

SEGMENTS = Table(
    "silver/segments",
    "Stretches of one state between change points of ground speed, cut at midnight and at gaps",
    (*ENGINE_KEY, "started_at"),
    (
        *ENGINE_DAY,
        Column("started_at", TIME, "Start of its first window"),
        Column("ended_at", TIME, "End of its last window"),
        _STATE,
        Column("mean_speed_kn", NUMBER, "Mean ground speed"),
    ),
    partition=ENGINE_KEY,
)

DATA_QUALITY = Table(
    "silver/data_quality",
    "How well each channel was logged on each day",
    (*ENGINE_KEY, "day", "channel"),
    (
        *ENGINE_DAY,
        Column("channel", TEXT, "Canonical channel name"),
        Column("samples", COUNT, "Values logged"),
        Column("out_of_range", COUNT, "Values dropped as out of range or as a signal-loss code"),
        Column("coverage", NUMBER, "Share of the day with a valid value"),
        Column("unchanged_hours", NUMBER, "Hours under way in which the value never moved"),
        Column("implausible_hours", NUMBER, "Hours under way in which it broke a physical check"),
        Column("duplicate_times", COUNT, "Values whose timestamp repeats one in the same file"),
        Column("backward_times", COUNT, "Values whose timestamp is before the one above it"),
        Column("grade", TEXT, "good, fair, poor or missing"),
        Column("finding", TEXT, "What is wrong, in words; null if the grade is good"),
    ),
    partition=ENGINE_KEY,
)
