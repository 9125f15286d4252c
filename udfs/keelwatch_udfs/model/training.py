"""Fitting an engine's model, and deciding whether a retrained one may take over."""

from dataclasses import dataclass, replace

import numpy as np

from keelwatch_udfs.alerting.watch import Opinions
from keelwatch_udfs.anomalies.features import Feature, paper_features
from keelwatch_udfs.anomalies.model import AnomalyModel, fit_anomalies, is_scorable
from keelwatch_udfs.engine.errors import TooLittleDataError
from keelwatch_udfs.forecasting.forecaster import select_forecaster
from keelwatch_udfs.model.engine_model import EngineModel, anomaly_values, opinion_columns
from keelwatch_udfs.model.options import Methods
from keelwatch_udfs.monitoring.calibration import measure_noise
from keelwatch_udfs.monitoring.monitor import (
    LEAST_TRAINING_WINDOWS,
    Monitor,
    fit_monitor,
    fit_trial,
)
from keelwatch_udfs.monitoring.operating_point import MEMORY_SECONDS
from keelwatch_udfs.monitoring.signals import Signal
from keelwatch_udfs.preparation.windows import Windows

_MOST_LSCP_ROWS = 6000
# A month has only a handful of windows over the 0.998 quantile, too few for four clusters.
_LEAST_CLUSTERED = 24
_HELD_OUT_SHARE = 0.25
_NO_WORSE = 1.02


def complete_model(
    monitor: Monitor,
    windows: Windows,
    methods: Methods,
    seed: int,
    earlier: AnomalyModel | None = None,
) -> EngineModel:
    """Adds both papers' methods to a fitted monitor."""
    features = paper_features(windows) if methods.lscp.features == "paper" else ()
    features = features or tuple(
        Feature(s.name, s.label, ()) for s in monitor.signals if s.detector != "spread"
    )
    values = anomaly_values(windows, features, monitor)
    scorable = np.flatnonzero(is_scorable(values))
    rows = scorable[:: -(-len(scorable) // _MOST_LSCP_ROWS) or 1]
    anomalies, own_scores = fit_anomalies(
        values[rows], features, methods.lscp, seed, _LEAST_CLUSTERED
    )
    if earlier:
        anomalies = anomalies.following(earlier)
    forecast = select_forecaster(windows, methods.forecaster, seed)

    scores, steady = np.full(len(windows), np.nan), monitor.steady(windows)
    scores[rows] = own_scores
    predicted = forecast.forecaster.forecast(windows, forecast.targets)
    residual = opinion_columns(windows.means(forecast.targets), predicted, scores)[1][steady]
    signals = (
        *(
            replace(
                Signal.of(c, "forecaster"),
                name=f"forecast_{c.name}",
                label=f"{c.label}, against its forecast,",
                least_deviation=0,
            )
            for c in windows.profile.known(forecast.targets)
        ),
        Signal("lscp_score", "The LSCP score", "", "lscp", 0),
    )
    certain = np.zeros((*residual.shape, 1))
    noise = measure_noise(
        signals,
        windows.start[steady],
        residual,
        certain,
        methods.persistence_windows,
        windows.seconds,
    )
    return EngineModel(monitor, anomalies, forecast, Opinions(signals, noise))


@dataclass(frozen=True)
class Challenge:
    monitor: Monitor
    error_ratio: float  # the challenger's held-out error over the incumbent's

    @property
    def is_won(self) -> bool:
        return self.error_ratio <= _NO_WORSE


def challenge(
    incumbent: Monitor,
    windows: Windows,
    baseline_end: float,
    unseen_from: float,
    persistence: int,
) -> Challenge:
    """Compares on the latest healthy windows, which neither has seen, then fits on them too."""
    new = np.flatnonzero(windows.steady & (windows.start >= unseen_from))
    if len(new) < LEAST_TRAINING_WINDOWS:
        raise TooLittleDataError("too little steady running without an alert since the last model")
    cut = new[int(len(new) * (1 - _HELD_OUT_SHARE))]
    context = windows.start.searchsorted(windows.start[cut] - MEMORY_SECONDS)
    trial = fit_trial(windows[:cut], baseline_end, persistence, windows[cut:])
    rivals = replace(trial, accepted=incumbent.accepted), incumbent
    errors = [_errors(rival, windows[context:], cut - context) for rival in rivals]
    ratios = [errors[0][name] / errors[1][name] for name in errors[0].keys() & errors[1].keys()]
    monitor = fit_monitor(windows, baseline_end, persistence)
    ratio = float(np.exp(np.mean(np.log(sorted(ratios))))) if ratios else np.inf
    return Challenge(replace(monitor, accepted=incumbent.accepted), ratio)


def _errors(monitor: Monitor, windows: Windows, first: int) -> dict[str, float]:
    """Errors far below a signal's smallest deviation of interest all count the same."""
    residual = np.ma.masked_invalid(monitor.deviations(windows)[0].residual[first:])
    rms = np.sqrt((residual**2).mean(axis=0)).filled(np.nan)
    return {
        signal.name: float(np.hypot(error, signal.least_deviation / 4))
        for signal, error in zip(monitor.signals, rms, strict=True)
        if np.isfinite(error)
    }


def accepting(
    monitor: Monitor, windows: Windows, dismissed: list[tuple[float, list[str]]]
) -> Monitor:
    """Takes the present level of each dismissed alert's signals, since its onset, as normal."""
    if not dismissed:
        return monitor
    residual = monitor.deviations(windows)[0].residual
    accepted = dict(monitor.accepted)
    for i, signal in enumerate(monitor.signals):
        for started_at, names in dismissed:
            values = residual[(windows.start >= started_at) & np.isfinite(residual[:, i]), i]
            if signal.name in names and len(values):
                recent = float(np.median(values[len(values) // 2 :]))
                accepted[signal.name] = monitor.accepted.get(signal.name, 0.0) + recent
    return replace(monitor, accepted=accepted)
