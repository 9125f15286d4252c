"""The forecasting paper's experiment: three networks on three sets of features."""

from collections.abc import Iterator

import numpy as np

from keelwatch_udfs.engine.errors import TooLittleDataError
from keelwatch_udfs.forecasting.cleaning import run_numbers
from keelwatch_udfs.forecasting.forecaster import (
    CELLS,
    candidate_features,
    fit_forecaster,
    split,
    well_fitted,
)
from keelwatch_udfs.forecasting.metrics import fit_metrics
from keelwatch_udfs.forecasting.options import Forecasting
from keelwatch_udfs.preparation.windows import Windows

_LEAST_WINDOWS = 100
_PAPER_CLEANING = {"outlier_sigmas": 3}


def study(
    windows: Windows, settings: Forecasting, seed: int, shortcut: bool
) -> list[dict[str, object]]:
    """The first 60 % trains, the next 20 % finds the poorly fitted features, the rest is scored."""
    if windows.under_way.sum() < _LEAST_WINDOWS:
        raise TooLittleDataError(f"fewer than {_LEAST_WINDOWS} windows under way")
    settings = settings.model_copy(update=_PAPER_CLEANING)
    training, choosing, held_out = split(windows, 0.6, 0.8)
    features, targets = candidate_features(training)

    def rows(
        feature_set: str, model: str, channels: tuple[str, ...], metrics: dict[str, np.ndarray]
    ) -> Iterator[dict[str, object]]:
        for i, channel in enumerate(channels):
            key = {"feature_set": feature_set, "model": model, "channel": channel}
            figures = {name: float(m[i]) for name, m in metrics.items() if np.isfinite(m[i])}
            yield {**key, "is_target": channel in targets, **figures}

    results = list(rows("none", "last_value", features, _last_value(held_out, features)))
    on_all = [fit_forecaster(training, features, cell, settings, seed, shortcut) for cell in CELLS]
    # A feature is poorly fitted if most of the networks fit it poorly.
    votes = [well_fitted(network, choosing, targets, settings.least_r2) for network in on_all]
    chosen = tuple(f for f in features if 2 * sum(f in vote for vote in votes) > len(votes))
    for name, inputs in (("all", features), ("targets", targets), ("well_fitted", chosen)):
        for cell, network in zip(CELLS, on_all, strict=True):
            if inputs != features:
                network = fit_forecaster(training, inputs, cell, settings, seed, shortcut)
            results += rows(name, cell, inputs, network.metrics(held_out, inputs))
    return results


def _last_value(windows: Windows, channels: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Scored on the same windows as the networks."""
    values, runs = windows.means(channels), run_numbers(windows.under_way, windows.follows)
    continues = (runs[1:] == runs[:-1]) & (runs[1:] >= 0)
    return fit_metrics(values[1:][continues], values[:-1][continues])
