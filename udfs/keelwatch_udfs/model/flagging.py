"""The nightly LSCP ensemble: fitting it beside a monitor, and its rows of `gold/scores`."""

from typing import Any

import numpy as np

from keelwatch_udfs.anomalies.features import Feature, feature_values, paper_features
from keelwatch_udfs.anomalies.model import AnomalyModel, fit_anomalies, is_scorable
from keelwatch_udfs.model.options import Methods
from keelwatch_udfs.monitoring.monitor import Monitor
from keelwatch_udfs.preparation.windows import Windows

_MOST_LSCP_ROWS = 6000
# A month has only a handful of windows over the 0.998 quantile, too few for four clusters.
_LEAST_CLUSTERED = 24
# A lasting fault makes every window an anomaly, so the night can afford only a rough estimate.
_SHAPLEY_ORDERS = 2


def fit_flags(
    monitor: Monitor, windows: Windows, methods: Methods, seed: int, earlier: AnomalyModel | None
) -> tuple[AnomalyModel, np.ndarray]:
    features = paper_features(windows) if methods.lscp.features == "paper" else ()
    features = features or tuple(
        Feature(s.name, s.label, ()) for s in monitor.signals if s.detector != "spread"
    )
    values = anomaly_values(windows, features, monitor)
    scorable = np.flatnonzero(is_scorable(values))
    rows = scorable[:: -(-len(scorable) // _MOST_LSCP_ROWS) or 1]
    scores = np.full(len(windows), np.nan)
    anomalies, scores[rows] = fit_anomalies(
        values[rows], features, methods.lscp, seed, _LEAST_CLUSTERED
    )
    return anomalies.following(earlier) if earlier else anomalies, scores


def anomaly_values(windows: Windows, features: tuple[Feature, ...], monitor: Monitor) -> np.ndarray:
    """A feature without channels is the monitor's signal of that name. NaN unless under way."""
    if features[0].channels:
        values = feature_values(windows, features)
    else:
        names = [signal.name for signal in monitor.signals]
        values = monitor.deviations(windows)[0].residual[:, [names.index(f.name) for f in features]]
    return np.where(windows.under_way[:, None], values, np.nan)


def score_rows(
    anomalies: AnomalyModel, today: Windows, values: np.ndarray, scores: np.ndarray
) -> dict[str, Any]:
    scored = np.isfinite(scores)
    return {
        "window_start": today.start[scored].astype("datetime64[s]"),
        "threshold": np.full(scored.sum(), anomalies.threshold),
        **anomalies.verdicts(values[scored], scores[scored], _SHAPLEY_ORDERS),
    }
