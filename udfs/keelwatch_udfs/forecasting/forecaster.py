"""A one-step forecaster of an engine's channels, and the choice of what to feed it."""

import itertools
from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.anomalies.features import distinct_sensors
from keelwatch_udfs.engine.errors import TooLittleDataError
from keelwatch_udfs.engine.storage import Array
from keelwatch_udfs.forecasting.cleaning import drop_outliers, fill_gaps, run_numbers
from keelwatch_udfs.forecasting.metrics import fit_metrics
from keelwatch_udfs.forecasting.options import Cell, Forecasting
from keelwatch_udfs.forecasting.recurrence import predict
from keelwatch_udfs.preparation.windows import Windows

CELLS: tuple[Cell, ...] = ("rnn", "lstm", "gru")
_LEAST_EXAMPLES = 20


@dataclass(frozen=True)
class Forecaster:
    cell: Cell
    shortcut: bool
    features: tuple[str, ...]
    low: Array  # min-max scaling, from the training windows alone
    span: Array
    usual: Array  # stands in for a missing input
    weights: dict[str, Array]

    def forecast(self, windows: Windows, channels: tuple[str, ...]) -> np.ndarray:
        values = windows.means(self.features)
        scaled = (np.where(np.isnan(values), self.usual, values) - self.low) / self.span
        runs = run_numbers(windows.under_way, windows.follows)
        forecast = predict(self.cell, self.weights, self.shortcut, scaled, runs)
        forecast = forecast * self.span + self.low
        forecast[1:][np.isnan(values[:-1])] = np.nan
        return forecast[:, [self.features.index(name) for name in channels]]

    def metrics(self, windows: Windows, channels: tuple[str, ...]) -> dict[str, np.ndarray]:
        return fit_metrics(windows.means(channels), self.forecast(windows, channels))


def candidate_features(windows: Windows) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All features, and the targets among them. Without declared targets, all are."""
    channels = distinct_sensors(windows)
    features = tuple(channel.name for channel in channels)
    return features, tuple(c.name for c in channels if c.role == "target") or features


def split(windows: Windows, *shares: float) -> list[Windows]:
    """Consecutive spans, cut after these shares of the windows under way."""
    under_way = np.flatnonzero(windows.under_way)
    cuts = [0, *(under_way[int(share * (len(under_way) - 1))] for share in shares), len(windows)]
    return [windows[first:last] for first, last in itertools.pairwise(cuts)]


def fit_forecaster(
    windows: Windows,
    features: tuple[str, ...],
    cell: Cell,
    settings: Forecasting,
    seed: int,
    shortcut: bool = True,
) -> Forecaster:
    from keelwatch_udfs.forecasting.network import train

    means = windows.means(features)
    kept = drop_outliers(means, windows.under_way, windows.unstable, settings.outlier_sigmas)
    values = fill_gaps(kept, run_numbers(windows.under_way, windows.follows), settings.longest_gap)
    # A sensor that is out for days must not take every other sensor's examples with it.
    usable = windows.under_way & (np.isfinite(values).mean(axis=1) > 0.7)
    runs = run_numbers(usable, windows.follows)
    if ((runs[1:] == runs[:-1]) & usable[1:]).sum() < _LEAST_EXAMPLES:
        raise TooLittleDataError("too few consecutive windows under way")
    present = np.ma.masked_invalid(values[usable])
    low, span, usual = (
        np.ma.filled(v, 0.0) for v in (present.min(0), present.ptp(0), present.mean(0))
    )
    span = np.where(span > 0, span, 1.0)
    scaled = (values - low) / span
    weights = train(
        scaled, (usual - low) / span, runs, cell, settings.hidden, settings.steps, shortcut, seed
    )
    return Forecaster(cell, shortcut, features, low, span, usual, weights)


def well_fitted(
    forecaster: Forecaster, held_out: Windows, targets: tuple[str, ...], least_r2: float
) -> tuple[str, ...]:
    """The targets, and those other features that the network can itself predict."""
    r2 = forecaster.metrics(held_out, forecaster.features)["r2"]
    return tuple(
        f for f, fit in zip(forecaster.features, r2, strict=True) if f in targets or fit >= least_r2
    )


@dataclass(frozen=True)
class ForecastModel:
    forecaster: Forecaster
    targets: tuple[str, ...]
    sigma: Array  # of each target's held-out residuals


def select_forecaster(windows: Windows, settings: Forecasting, seed: int) -> ForecastModel:
    """The paper's finding: train on all features, drop the poorly fitted ones, train again."""
    training, held_out = split(windows, 0.8)
    features, targets = candidate_features(training)
    cells = CELLS if settings.cell == "auto" else (settings.cell,)
    forecasters = [fit_forecaster(training, features, cells[-1], settings, seed)]
    chosen = well_fitted(forecasters[0], held_out, targets, settings.least_r2)
    if chosen != features or len(cells) > 1:
        forecasters = [fit_forecaster(training, chosen, cell, settings, seed) for cell in cells]
    sigmas = [np.sqrt(forecaster.metrics(held_out, targets)["mse"]) for forecaster in forecasters]
    best = int(np.argmin([np.nansum(np.log(sigma + 1e-9)) for sigma in sigmas]))
    return ForecastModel(forecasters[best], targets, sigmas[best])
