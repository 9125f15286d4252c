"""The forecasting paper's cleaning of training data. In scoring it would erase faults."""

import numpy as np


def run_numbers(usable: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """Numbers each unbroken run of usable windows; the others get -1."""
    starts = usable & ~(follows & np.r_[False, usable[:-1]])
    return np.where(usable, np.cumsum(starts), -1)


def drop_outliers(
    values: np.ndarray, usable: np.ndarray, unstable: np.ndarray, sigmas: float
) -> np.ndarray:
    """NaN for values outside μ ± `sigmas` σ of their voyage state, and for unusable windows."""
    kept = np.full_like(values, np.nan)
    for state in (usable & unstable, usable & ~unstable):
        rows = np.ma.masked_invalid(values[state])
        if len(rows):
            outlying = np.abs(rows - rows.mean(axis=0)) > sigmas * rows.std(axis=0)
            kept[state] = np.where(outlying.filled(False), np.nan, values[state])
    return kept


def fill_gaps(values: np.ndarray, runs: np.ndarray, longest: int) -> np.ndarray:
    """One missing value becomes its neighbours' mean; up to `longest`, a monotone cubic."""
    from scipy.interpolate import PchipInterpolator  # slow to import, and only training needs it

    filled, place = values.copy(), np.arange(len(values))
    for column in filled.T:
        known = np.isfinite(column)
        before = np.maximum.accumulate(np.where(known, place, 0))
        after = np.minimum.accumulate(np.where(known, place, len(place) - 1)[::-1])[::-1]
        length = after - before - 1
        inside = known[before] & known[after] & (runs[before] == runs[after]) & (runs >= 0)
        gap = ~known & inside & (length <= longest)
        single, longer = gap & (length == 1), gap & (length > 1)
        if longer.any():
            column[longer] = PchipInterpolator(place[known], column[known])(place[longer])
        column[single] = (column[before[single]] + column[after[single]]) / 2
    return filled
