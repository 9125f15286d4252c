"""The quantities that get a load curve: sensors, their spreads, and the likely climate."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.monitoring.signals import CLIMATE, GAS_OIL, SEASON, has_spread_signal, spread_of
from keelwatch_udfs.preparation.windows import Windows

_STEPS_IN_SPREAD = 6


@dataclass(frozen=True)
class Quantities:
    sensors: tuple[str, ...]
    # By channel: a floor under its spread, and whether windows hold enough samples to have one.
    spreads: dict[str, tuple[float, bool]]
    has_climate: bool

    @classmethod
    def fit(cls, windows: Windows) -> Quantities:
        sensors = [c for c in windows.logged(windows.steady) if c.role != "operational"]
        spreads = {}
        for name in (c.name for c in sensors if has_spread_signal(c)):
            within = bool(np.nanmean(windows.stds([name])[windows.steady] > 0) > 0.5)
            spread = _spread(windows, name, within)[windows.steady]
            if (spread > 0).any():
                spreads[name] = (0.3 * float(np.median(spread[spread > 0])), within)
        has_climate = np.isfinite(windows.column(ch.LATITUDE)[windows.steady]).mean() > 0.5
        return cls(tuple(c.name for c in sensors), spreads, bool(has_climate))

    @property
    def names(self) -> list[str]:
        derived = [CLIMATE, SEASON] * self.has_climate + [GAS_OIL] * (ch.FUEL_TEMP in self.sensors)
        return [*self.sensors, *map(spread_of, self.spreads), *derived]

    def values(self, windows: Windows) -> np.ndarray:
        spreads = [
            np.log(np.hypot(_spread(windows, name, within), floor))
            for name, (floor, within) in self.spreads.items()
        ]
        climate = _climate(windows) if self.has_climate else []
        grade = [_gas_oil_share(windows)] if ch.FUEL_TEMP in self.sensors else []
        return np.column_stack([windows.means(self.sensors), *spreads, *climate, *grade])


def _spread(windows: Windows, channel: str, within: bool) -> np.ndarray:
    """Fluctuation within a window or, for a slow logger, between the last few."""
    step = np.where(windows.follows, np.diff(windows.column(channel), prepend=np.nan), np.nan)
    if within:
        std = windows.stds([channel])[:, 0]
        # A window on a ramp, such as a fuel changeover, says nothing about pulsation.
        return np.where(np.abs(step) > 2 * std, np.nan, std)
    padded = np.r_[np.full(_STEPS_IN_SPREAD - 1, np.nan), np.abs(np.diff(step, prepend=np.nan))]
    recent = np.sort(np.lib.stride_tricks.sliding_window_view(padded, _STEPS_IN_SPREAD), axis=1)
    # One jump makes two large second differences, which are left out.
    return np.where(np.isnan(recent[:, -1]), np.nan, recent[:, :-2].mean(axis=1))


def _climate(windows: Windows) -> list[np.ndarray]:
    """The likely air temperature at sea, and the season's part in it."""
    latitude = np.clip(windows.column(ch.LATITUDE), -65, 65)
    northern_summer = np.cos(2 * np.pi * (windows.start / 86_400 - 210) / 365.25)
    season = 0.13 * latitude * northern_summer
    return [28 - 0.0068 * latitude**2 + season, season]


def _gas_oil_share(windows: Windows) -> np.ndarray:
    """Flat within a grade, whose few degrees of heater wander say nothing about a changeover."""
    return np.interp(windows.column(ch.FUEL_TEMP), (50, 115), (1, 0))
