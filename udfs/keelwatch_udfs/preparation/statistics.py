"""Time-weighted statistics of one channel, in a single pass over its samples."""

import numpy as np
from numba import njit

# Times are microseconds.
SHORT_GAP = 120_000_000
LONGEST_INTERVAL = 3_600_000_000
_INTERVALS_SAMPLED = 101
_LONGEST_PAIR = LONGEST_INTERVAL * 3 // 2
# An exact zero is also how a logger marks a lost signal, and for a few seconds it means only that.
_SHORTEST_ZERO = 60_000_000


@njit(cache=True)
def _usual_interval(times: np.ndarray) -> int:
    gaps = len(times) - 1
    if gaps < 1:
        return 1_000_000
    picks = np.arange(0, gaps, max(1, gaps // _INTERVALS_SAMPLED))
    return min(np.sort(times[picks + 1] - times[picks])[(len(picks) - 1) // 2], LONGEST_INTERVAL)


@njit(cache=True)
def window_statistics(
    times: np.ndarray,
    values: np.ndarray,
    valid: np.ndarray,
    start: int,
    width: int,
    count: int,
    hold: int,
) -> np.ndarray:
    """Mean, standard deviation, minimum, maximum and coverage of `count` windows, as rows.

    A sample lasts until the next, and an invalid one only ends its predecessor. With `hold`
    above zero no sample lasts longer than that. Without, a long gap is an outage, and the sample
    before it lasts one usual interval, so that a regular log gives its plain mean.
    """
    usual = _usual_interval(times)
    bridged = hold if hold else max(SHORT_GAP, usual * 3 // 2)
    before_outage = hold if hold else usual
    end = start + width * count
    result = np.full((5, count), np.nan)
    result[4] = 0.0

    # Sums are taken around the window's first value, so that a frozen signal has no spread.
    window, edge = -1, start
    weight = total = squares = origin = lowest = highest = 0.0
    for i in range(len(times)):
        if not valid[i]:
            continue
        until = times[i + 1] if i + 1 < len(times) else end
        if until - times[i] > bridged:
            until = times[i] + before_outage
        since, until, value = max(times[i], start), min(until, end), values[i]
        while since < until:
            if since >= edge:
                if window >= 0:
                    _close(result[:, window], origin, weight, total, squares, lowest, highest)
                window = (since - start) // width
                edge = start + (window + 1) * width
                weight = total = squares = 0.0
                origin = lowest = highest = value
            lasted = min(until, edge) - since
            weight += lasted
            total += lasted * (value - origin)
            squares += lasted * (value - origin) ** 2
            lowest, highest = min(lowest, value), max(highest, value)
            since += lasted
    if window >= 0:
        _close(result[:, window], origin, weight, total, squares, lowest, highest)
    result[4] /= width
    return result


@njit(cache=True)
def _close(
    out: np.ndarray,
    origin: float,
    weight: float,
    total: float,
    squares: float,
    lowest: float,
    highest: float,
) -> None:
    shift = total / weight
    out[0] = origin + shift
    out[1] = np.sqrt(max(squares / weight - shift * shift, 0.0))
    out[2] = lowest
    out[3] = highest
    out[4] = weight


@njit(cache=True)
def held_extremes(
    times: np.ndarray, values: np.ndarray, counts: np.ndarray, start: int, width: int, count: int
) -> np.ndarray:
    """By window, the lowest and highest that two samples in a row both reached, as rows.

    A pair belongs to the window of its second sample, and both must be marked in `counts`.
    """
    result = np.full((2, count), np.nan)
    first, zero_since = 1, times[0]
    for window in range(count):
        lowest, highest, edge = np.inf, -np.inf, start + (window + 1) * width
        while first < len(times) and times[first] < edge:
            i, first = first, first + 1
            if values[i - 1] != 0:
                zero_since = times[i]
            is_pair = counts[i - 1] and counts[i] and times[i] - times[i - 1] <= _LONGEST_PAIR
            is_dropout = values[i] == 0 and times[i] - zero_since < _SHORTEST_ZERO
            if is_pair and not is_dropout and times[i] >= start:
                lowest = min(lowest, max(values[i - 1], values[i]))
                highest = max(highest, min(values[i - 1], values[i]))
        if lowest < np.inf:
            result[0, window], result[1, window] = lowest, highest
    return result
