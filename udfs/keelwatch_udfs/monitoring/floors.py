"""The smallest deviations worth an alert, where they depend on the engine's own history."""

from dataclasses import replace

import numpy as np
import pandas as pd

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.monitoring.contrasts import contrast
from keelwatch_udfs.monitoring.expectation import Expectation
from keelwatch_udfs.monitoring.signals import CLIMATE, EXHAUST_PER_AIR_K, Signal, mean_of
from keelwatch_udfs.preparation.windows import Windows

# How far air that no sensor sees can move every exhaust: anywhere, and given the ship's position.
_HIDDEN_CLIMATE_K, _HIDDEN_WEATHER_K = 36.0, 12.0
_LEAST_CLIMATE_SWING_K, _MOST_UNEXPLAINED = 1.5, 0.7
# A sensor that is still like itself after a twentieth of its baseline has not shown its range.
_DRIFT_LAG, _DRIFT_CORRELATION, _DRIFT_RANGES = 20, 0.5, 4
# In standard deviations. A long average can prove a smaller shift, but nobody would act on it.
_USUAL_SCATTER = 1.5


def with_floors(
    signals: tuple[Signal, ...],
    names: list[str],
    expectation: Expectation,
    windows: Windows,
    values: np.ndarray,
    in_baseline: np.ndarray,
) -> tuple[Signal, ...]:
    expected = expectation.curves.expected(expectation.point.features(windows))
    seen, floored = contrast(signals, names, values, expected), []
    for i, signal in enumerate(signals):
        least = signal.least_deviation
        if signal.name == mean_of(ch.EXHAUST) and ch.INTAKE_TEMP not in names:
            pairs = np.column_stack([seen.witnesses[:, i, 0], seen.deviation[:, i]])[windows.steady]
            is_told = CLIMATE in names and _climate_explains(pairs)
            least = max(least, _HIDDEN_WEATHER_K if is_told else _HIDDEN_CLIMATE_K)
        elif least == 0 and signal.channel:
            rows = in_baseline & windows.steady
            least = _of_unknown_sensor(seen.actual[rows, i], seen.deviation[rows, i])
        floored.append(replace(signal, least_deviation=least))
    return tuple(floored)


def _climate_explains(pairs: np.ndarray) -> bool:
    """The slope is physics, not fitted, so that two slow curves cannot agree by chance."""
    climate, exhaust = pairs[np.isfinite(pairs).all(axis=1)].T
    if len(climate) == 0 or climate.std() < _LEAST_CLIMATE_SWING_K:
        return False
    return bool((exhaust - EXHAUST_PER_AIR_K * climate).std() < _MOST_UNEXPLAINED * exhaust.std())


def _of_unknown_sensor(actual: np.ndarray, deviation: np.ndarray) -> float:
    # A sensor that rested on one value has not failed by ticking to the next.
    steps = np.diff(np.unique(actual[np.isfinite(actual)]))
    if len(steps) == 0:
        return 0.02 * abs(float(np.nanmean(actual))) + 1e-9
    series = pd.Series(deviation)
    is_drifting = series.autocorr(len(series) // _DRIFT_LAG) > _DRIFT_CORRELATION
    drift = is_drifting * _DRIFT_RANGES * (series.max() - series.min())
    return float(max(steps.min(), _USUAL_SCATTER * series.std(), drift))
