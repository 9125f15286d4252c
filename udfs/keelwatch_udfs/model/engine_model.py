"""The three methods that are trained for each engine, stored and applied together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.alerting.charting import Opinions
from keelwatch_udfs.anomalies.model import AnomalyModel
from keelwatch_udfs.forecasting.selection import ForecastModel
from keelwatch_udfs.monitoring.charts import LEVEL
from keelwatch_udfs.monitoring.monitor import Experience, Monitor

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Bequest:
    """What a model of any format leaves to its successor and its sisters."""

    monitor: Experience
    anomalies: AnomalyModel | None


@dataclass(frozen=True)
class EngineModel:
    monitor: Monitor
    # An early model has none of these.
    anomalies: AnomalyModel | None = None
    forecast: ForecastModel | None = None
    opinions: Opinions | None = None  # the last two, calibrated for the alert decision

    def metrics(self) -> dict[str, object]:
        """Held-out errors, in each signal's charted unit."""

        def table(names: Iterable[str], values: np.ndarray) -> dict[str, float]:
            return {
                n: float(f"{v:.4g}") for n, v in zip(names, values, strict=True) if np.isfinite(v)
            }

        sigma = self.monitor.noises[0].sigma[:, LEVEL]
        own: dict[str, object] = {
            "signal_sigma": table((s.name for s in self.monitor.signals), sigma)
        }
        if self.forecast is None:
            return own
        return own | {
            "forecast_rmse": table(self.forecast.targets, self.forecast.rmse),
            "last_value_rmse": table(self.forecast.targets, self.forecast.last_value_rmse),
            "forecast_fallbacks": self.forecast.forecaster.fallbacks,
            "forecast_cell": self.forecast.forecaster.cell,
            "forecast_features": self.forecast.forecaster.features,
        }


def opinion_columns(
    actual: np.ndarray, forecast: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Actual values and residuals: each forecast target, then the LSCP score, tamed by asinh."""
    tamed = np.arcsinh(scores)
    return np.column_stack([actual, tamed]), np.column_stack([actual - forecast, tamed])
