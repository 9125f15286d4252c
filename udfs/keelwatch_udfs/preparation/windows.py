"""An engine's windows in time order, as the arrays that models work on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.errors import TooLittleDataError
from keelwatch_udfs.engine.profile import LONGEST_SETTLING, Profile
from keelwatch_udfs.preparation.voyage import UNDER_WAY

if TYPE_CHECKING:
    from keelwatch_udfs.preparation.day import PreparedDay

LEAST_COVERAGE = 0.5
# A shorter hole in the log does not make the engine settle again.
_BRIDGED_SECONDS = 3600


@dataclass(frozen=True)
class Windows:
    seconds: float  # the length of one
    start: np.ndarray  # seconds since 1970
    under_way: np.ndarray
    unstable: np.ndarray
    steady: np.ndarray  # under way, stable, and past the settling time
    under_way_for: np.ndarray  # seconds
    channels: tuple[ch.Channel, ...]
    mean: np.ndarray  # windows by channels, NaN where missing
    std: np.ndarray

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, profile: Profile, window: timedelta) -> Self:
        """From rows of `silver/windows` in time order, whose times are UTC."""
        channels = profile.known(ch.channels_of(list(frame.columns)))

        def matrix(statistic: str) -> np.ndarray:
            names = [ch.statistic_column(channel.name, statistic) for channel in channels]
            return np.array(frame.reindex(columns=names).to_numpy(dtype=float), order="C")

        start = pd.DatetimeIndex(frame["window_start"]).as_unit("s").asi8
        under_way = (frame["state"] == UNDER_WAY).to_numpy()
        unstable = frame["unstable"].to_numpy(dtype=bool)
        mean, std = matrix("mean"), matrix("std")
        # Where zero is a valid reading, it still means a lost signal on an engine at work.
        cannot_stop = np.array(
            [c.name in (ch.RPM, ch.FUEL_FLOW, *ch.BOOSTS, ch.LOAD, ch.POWER) for c in channels],
            dtype=bool,
        )
        lost = (matrix("min") == 0) & cannot_stop & under_way[:, None]
        missing = lost | ~(matrix("coverage") >= LEAST_COVERAGE)
        mean[missing] = std[missing] = np.nan

        seconds = window.total_seconds()
        resumed = np.diff(start, prepend=-(10**12)) > seconds + _BRIDGED_SECONDS
        disturbed = np.where(under_way, np.where(resumed, start, 0), start + seconds)
        # Capped, so that it does not depend on how many earlier days are at hand.
        lasted = np.minimum(
            start - np.maximum.accumulate(disturbed), LONGEST_SETTLING.total_seconds()
        )
        steady = under_way & ~unstable & (lasted >= profile.settling.total_seconds())
        return cls(seconds, start, under_way, unstable, steady, lasted, tuple(channels), mean, std)

    @classmethod
    def from_days(
        cls, days: Iterable[PreparedDay | None], profile: Profile, window: timedelta
    ) -> Self:
        frames = [pd.DataFrame(day.windows) for day in days if day]
        if not frames:
            raise TooLittleDataError("no readings are stored for those days")
        return cls.from_frame(pd.concat(frames), profile, window)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        arrays = ("start", "under_way", "unstable", "steady", "under_way_for", "mean", "std")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @property
    def follows(self) -> np.ndarray:
        """Whether each window comes straight after the one before."""
        return np.asarray(np.diff(self.start, prepend=-1) == self.seconds)

    def means(self, names: list[str] | tuple[str, ...]) -> np.ndarray:
        return self._pick(self.mean, names)

    def stds(self, names: list[str] | tuple[str, ...]) -> np.ndarray:
        return self._pick(self.std, names)

    def column(self, name: str) -> np.ndarray:
        return self.means([name])[:, 0]

    def _pick(self, matrix: np.ndarray, names: list[str] | tuple[str, ...]) -> np.ndarray:
        places = self._places
        picked = np.full((len(self), len(names)), np.nan, order="F")
        for i, name in enumerate(names):
            if name in places:
                picked[:, i] = matrix[:, places[name]]
        return picked

    def logged(self, rows: np.ndarray) -> list[ch.Channel]:
        """The channels in use that have a value in enough of these windows to be modelled."""
        share = (
            np.isfinite(self.mean[rows]).mean(axis=0)
            if rows.any()
            else np.zeros(len(self.channels))
        )
        return [
            c for c, s in zip(self.channels, share, strict=True) if s >= 0.3 and c.role != "ignored"
        ]

    def without(self, rows: np.ndarray) -> Self:
        """These windows no longer count as running, so no model learns from them."""
        return replace(self, under_way=self.under_way & ~rows, steady=self.steady & ~rows)

    def blanked(self, names: tuple[str, ...], cells: np.ndarray) -> Self:
        """Without some values; `cells` is windows by `names`."""
        mean, std = self.mean.copy(), self.std.copy()
        for c in np.flatnonzero(cells.any(axis=0)):
            if names[c] in self.names:
                column = self.names.index(names[c])
                mean[cells[:, c], column] = std[cells[:, c], column] = np.nan
        return replace(self, mean=mean, std=std)

    def within(self, spans: list[tuple[float, float]]) -> np.ndarray:
        inside = np.zeros(len(self), dtype=bool)
        for first, last in spans:
            inside |= (self.start + self.seconds > first) & (self.start < last)
        return inside
