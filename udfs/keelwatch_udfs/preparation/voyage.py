"""Voyage states: change points in ground speed, and what the engine does between them."""

from collections.abc import Mapping
from datetime import timedelta

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from keelwatch_udfs.engine.channels import RPM, SPEED
from keelwatch_udfs.engine.profile import Profile

IDLE, MANOEUVRING, UNDER_WAY, UNKNOWN = "idle", "manoeuvring", "under_way", "unknown"
LEAST_SPEED_CHANGE_KN = 1.5
TURNING_RPM = 5.0
_CELLS = 6  # to the width of the sliding window


def change_points(speed: np.ndarray, cell: int) -> np.ndarray:
    """Indexes at which speed changes level, by the window method on cells of `cell` values.

    Peaks are read from the discrepancy curve. ruptures' `Window.predict` weighs each against the
    whole signal, so its answer for one day would depend on the rest of the history.
    """
    logged = np.flatnonzero(~np.isnan(speed))
    if len(logged) == 0 or np.ptp(speed[logged]) < LEAST_SPEED_CHANGE_KN:
        return np.array([], dtype=int)
    from scipy.signal import find_peaks  # slow to import, and most days at sea never get here

    filled = np.interp(np.arange(len(speed)), logged, speed[logged])
    cells = np.pad(filled, (0, -len(filled) % cell), mode="edge").reshape(-1, cell).mean(axis=1)
    least_gain = _CELLS / 4 * LEAST_SPEED_CHANGE_KN**2
    return find_peaks(discrepancy(cells), height=least_gain, distance=_CELLS // 2)[0] * cell


def discrepancy(cells: np.ndarray) -> np.ndarray:
    """The squared error that a cut before each cell, or after the last, saves in its window."""
    half = _CELLS // 2
    # Padding lets the window see the ends.
    means = sliding_window_view(np.pad(cells, half, mode="edge"), half).mean(axis=1)
    return np.asarray(_CELLS / 4 * (means[half:] - means[:-half]) ** 2)


def _group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value the mean of its group, skipping NaN."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means = np.bincount(groups, np.where(known, values, 0)) / np.bincount(groups, known)
    return np.asarray(means[groups])


def voyage_states(
    means: Mapping[str, np.ndarray], count: int, profile: Profile, window: timedelta
) -> tuple[np.ndarray, np.ndarray]:
    """The state of each of `count` consecutive windows, and the number of its speed segment."""
    missing = np.full(count, np.nan)
    speed = means.get(SPEED, missing)
    cuts = change_points(speed, max(1, profile.segment_width // (_CELLS * window)))
    segment = np.searchsorted(cuts, np.arange(count), side="right")

    level, needed = missing, missing
    for name, threshold in profile.running_over.items():
        undecided = np.isnan(level)
        level = np.where(undecided, means.get(name, missing), level)
        needed = np.where(undecided, threshold, needed)
    rpm = means.get(RPM, missing)
    stopped = np.where(np.isnan(rpm), level <= 0, np.abs(rpm) < TURNING_RPM)
    too_slow = level <= needed
    unknown = np.isnan(level) & bool(profile.running_over)
    if profile.speed_over_kn is not None:
        segment_speed = _group_means(speed, segment)
        too_slow |= segment_speed <= profile.speed_over_kn
        stopped |= unknown & (segment_speed < 1)
        unknown &= np.isnan(segment_speed)
    states = np.select([stopped, unknown, too_slow], [IDLE, UNKNOWN, MANOEUVRING], UNDER_WAY)
    return states, segment


def acceleration(speed: np.ndarray, window: timedelta) -> np.ndarray:
    """Knots a minute, between means of at least a minute so that noise does not count."""
    span = max(1, timedelta(minutes=1) // window)
    if span > 1:
        speed = pd.Series(speed).rolling(span, min_periods=1).mean().to_numpy()
    change = np.full(len(speed), np.nan)
    change[span:] = speed[span:] - speed[:-span]
    return change / (span * window.total_seconds() / 60)
