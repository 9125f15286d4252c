"""Sensors as they were logged, from silver/windows: the evidence that needs no model."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.report.data.series import Grid, Series
from keelwatch.report.data.sources import Slice, numbers, seconds
from keelwatch.report.data.voyage import paces
from keelwatch_udfs.engine.channels import HELD, Channel, channels_of, statistic_column
from keelwatch_udfs.engine.profile import Profile

_STATISTICS = ("mean", *HELD)


@dataclass(frozen=True)
class Readings:
    rows: Series  # by silver's column, and `is_idle`
    channels: list[Channel]  # those with a value
    pace: str | None  # the channel that shows how hard the engine worked

    def of(self, channel: str, statistic: str = "mean") -> np.ndarray:
        return self.rows[statistic_column(channel, statistic)]

    def running(self, channel: str) -> np.ndarray:
        """A stopped engine's pressures and temperatures would dwarf any fault."""
        return np.where(self.rows["is_idle"] == 1, np.nan, self.of(channel))

    def extreme(self, channel: str, sign: int) -> np.ndarray:
        """What a guard judged, which may be brief or out of range; without a guard, the mean."""
        held = self.of(channel, HELD[sign > 0])
        return held if np.isfinite(held).any() else self.running(channel)

    def family(self, channel: Channel | None) -> list[Channel]:
        """In the crew's order; empty unless there are several."""
        own = [c for c in self.channels if channel and c.family and c.family == channel.family]
        return sorted(own, key=lambda c: c.order) if len(own) > 1 else []


def read_readings(
    windows: Slice, profile: Profile, wanted: Collection[str], grids: list[Grid]
) -> list[Readings]:
    """For each grid, these channels and their siblings, thinned but for the extremes of `wanted`."""
    families = {c.family for name in wanted if (c := profile.signal(name))} - {None}
    candidates, logged = paces(profile.operation, of_engine=True), set[str]()
    pieces: list[list[Series]] = [[] for _ in grids]
    for batch in windows.batches(lambda name: "_std" not in name):
        known = profile.known(channels_of(batch.column_names))
        names = {*wanted, *candidates, *(c.name for c in known if c.family in families)}
        rows = _rows(batch, names)
        logged |= {name for name in names if rows.has(statistic_column(name, "mean"))}
        pace = [name for name in candidates if name in logged][:1]
        kept = [statistic_column(name, s) for name in wanted for s in _STATISTICS]
        kept += [statistic_column(name, "mean") for name in pace]
        for own, grid in zip(pieces, grids, strict=True):
            own.append(grid.thin(rows.within(grid.span), kept))
    channels = profile.known(logged | set(wanted))
    first = next((name for name in candidates if name in logged), None)
    return [Readings(Series.join(own), channels, first) for own in pieces]


def _rows(batch: pa.Table, names: Collection[str]) -> Series:
    own = (statistic_column(name, statistic) for name in names for statistic in _STATISTICS)
    columns = {column: numbers(batch, column) for column in own}
    columns["is_idle"] = pc.equal(batch["state"], "idle").cast(pa.float64()).to_numpy()
    return Series.join([Series(seconds(batch), columns)])


def read_movement(windows: Slice, profile: Profile, grid: Grid) -> Series:
    """As `moving`, the number of sensors that changed within each window or since the one before."""
    pieces = []
    for batch in windows.batches(lambda _: True):
        rows, moving = batch.sort_by("window_start"), np.zeros(len(batch))
        for channel in profile.known(channels_of(rows.column_names)):
            mean, std = (numbers(rows, statistic_column(channel.name, s)) for s in ("mean", "std"))
            moving += (np.abs(np.diff(mean, prepend=np.nan)) > 0) | (std > 0)
        # The first has no window before it.
        pieces.append(grid.thin(Series(seconds(rows)[1:], {"moving": moving[1:]}), ["moving"]))
    return Series.join(pieces)
