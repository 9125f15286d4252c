"""Medians of short rows."""

import numpy as np
from numba import njit


def row_medians(values: np.ndarray) -> np.ndarray:
    """Of each row, skipping NaN. Many times quicker than numpy.nanmedian on short rows."""
    return _row_medians(np.ascontiguousarray(values.T))


@njit(cache=True)
def _row_medians(columns: np.ndarray) -> np.ndarray:
    """Swaps neighbours in all rows at once, which needs no branch and so runs on vectors."""
    size, rows = columns.shape
    ordered, counts, medians = np.empty((size, rows)), np.zeros(rows, np.int64), np.empty(rows)
    for new in range(size):
        for i in range(rows):
            is_known = np.isfinite(columns[new, i])
            ordered[new, i] = columns[new, i] if is_known else np.inf
            counts[i] += is_known
        for place in range(new, 0, -1):
            lower, upper = ordered[place - 1], ordered[place]
            for i in range(rows):
                lower[i], upper[i] = min(lower[i], upper[i]), max(lower[i], upper[i])
    for i in range(rows):
        n = counts[i]
        medians[i] = (ordered[(n - 1) // 2, i] + ordered[n // 2, i]) / 2 if n else np.nan
    return medians
