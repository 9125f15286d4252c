"""Scoring a stretch of one day with the model in force."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keelwatch_udfs.alerting.episodes import Episode
from keelwatch_udfs.alerting.watch import Watch, Watched, WatchState
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.engine.storage import Array
from keelwatch_udfs.forecasting.ewma import control_limit, ewma
from keelwatch_udfs.model.engine_model import EngineModel, anomaly_values, opinion_columns
from keelwatch_udfs.model.options import Methods
from keelwatch_udfs.monitoring.charts import LEVEL, QUICK_LEVEL
from keelwatch_udfs.preparation.windows import Windows

CONTEXT_SECONDS = 6 * 3600
# A lasting fault makes every window an anomaly, so the night can afford only a rough estimate.
_SHAPLEY_ORDERS = 2


@dataclass
class EngineState:
    """What one day hands to the next."""

    model_id: str | None = None
    overhauled_at: float | None = None
    watch: WatchState = field(default_factory=WatchState)
    forecast_ewma: Array | None = None

    def switch_to(self, model_id: str | None) -> None:
        """Charts start afresh under another model. Alerts and still spells carry on."""
        if model_id != self.model_id:
            self.model_id, self.watch.charts, self.forecast_ewma = model_id, None, None

    def overhaul(self, at: float) -> list[Episode]:
        """Ends every alert, the first time that it is told of this overhaul."""
        if at == self.overhauled_at:
            return []
        ended, self.watch, self.overhauled_at = self.watch.episodes, WatchState(), at
        for episode in ended:
            episode.ended_at = max(at, episode.raised_at)
        return ended


@dataclass(frozen=True)
class Scored:
    scores: dict[str, Any]
    residuals: dict[str, Any]
    ended: list[Episode]
    hours: dict[str, float]


class Scorer:
    def __init__(self, model: EngineModel, profile: Profile, methods: Methods) -> None:
        self._model, self._settings = model, methods.forecaster
        self._consults = bool({"forecaster", "lscp"} & set(methods.alerts.detectors))
        opinions = model.opinions if self._consults else None
        self._watch = Watch(
            model.monitor, profile, methods.alerts, methods.persistence_windows, opinions
        )

    def score(self, state: EngineState, windows: Windows, first: int) -> Scored:
        """Scores the windows from `first` on; earlier ones are context. Advances `state`."""
        model, today = self._model, windows[first:]
        values = anomaly_values(windows, model.anomalies.features, model.monitor)[first:]
        scores = model.anomalies.score(values)
        actual = today.means(model.forecast.targets)
        forecast = model.forecast.forecaster.forecast(windows, model.forecast.targets)[first:]
        opinions = opinion_columns(actual, forecast, scores) if self._consults else None
        watched = self._watch.step(state.watch, windows, first, opinions)

        judged = np.isfinite(watched.evidence.residual[:, : len(model.monitor.signals)]).any(axis=1)
        counts = {
            "steady": watched.steady,
            "monitored": judged,
            "unfamiliar": judged & watched.unfamiliar,
        }
        return Scored(
            self._score_rows(today, values, scores),
            self._residual_rows(today, watched, self._forecast_chart(state, actual, forecast)),
            watched.ended,
            {f"{name}_hours": rows.sum() * today.seconds / 3600 for name, rows in counts.items()},
        )

    def _score_rows(self, today: Windows, values: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
        anomalies, scored = self._model.anomalies, np.isfinite(scores)
        return {
            "window_start": today.start[scored].astype("datetime64[s]"),
            "threshold": np.full(scored.sum(), anomalies.threshold),
            **anomalies.verdicts(values[scored], scores[scored], _SHAPLEY_ORDERS),
        }

    def _forecast_chart(
        self, state: EngineState, actual: np.ndarray, forecast: np.ndarray
    ) -> dict[str, np.ndarray]:
        if state.forecast_ewma is None:
            state.forecast_ewma = np.zeros(actual.shape[1])
        weight = self._settings.ewma_weight
        chart = ewma(actual - forecast, weight, state.forecast_ewma)
        limit = control_limit(self._model.forecast.sigma, weight, self._settings.limit_sigmas)
        return {
            "forecast": forecast,
            "forecast_ewma": chart,
            "forecast_limit": np.where(np.isnan(chart), np.nan, limit),
        }

    def _residual_rows(
        self, today: Windows, watched: Watched, by_target: dict[str, np.ndarray]
    ) -> dict[str, Any]:
        seen, targets = watched.evidence, self._model.forecast.targets
        names = [signal.name for signal in seen.signals]
        places = [targets.index(name) if name in targets else -1 for name in names]
        columns = {
            name: np.column_stack([values, np.full(len(today), np.nan)])[:, places]
            for name, values in by_target.items()
        }
        # Spread is charted as a ratio, and shown as the difference that the ratio makes.
        is_spread = np.array([signal.detector == "spread" for signal in seen.signals])
        expected = seen.actual - seen.residual * seen.scale
        level = np.exp(np.where(is_spread, expected, 0))

        def real(charted: np.ndarray) -> np.ndarray:
            return np.where(
                is_spread, level * np.expm1(np.minimum(charted, 50)), charted * seen.scale
            )

        limit = seen.charted.limit[:, :, QUICK_LEVEL]
        floors = np.array([signal.floors for signal in seen.signals])
        # Where boost has ruled out hot air, the limit that counts is the lowered one.
        is_lowered = seen.charted.floors[:, :, 1] < floors[:, 1]
        upper = np.where(
            is_lowered, seen.charted.limit[:, :, LEVEL], np.maximum(limit, floors[:, 1])
        )
        columns |= {
            "actual": np.where(is_spread, np.exp(np.where(is_spread, seen.actual, 0)), seen.actual),
            "expected": np.where(is_spread, level, expected),
            "ewma": real(seen.charted.value[:, :, QUICK_LEVEL]),
            "lower_limit": real(-np.maximum(limit, floors[:, 0])),
            "upper_limit": real(upper),
            "is_flagged": seen.charted.flag != 0,
            "forecast_is_flagged": np.abs(columns["forecast_ewma"]) > columns["forecast_limit"],
        }
        signal, row = np.nonzero(
            (np.isfinite(seen.residual) | np.isfinite(columns["forecast_ewma"])).T
        )
        keys = {
            "window_start": today.start[row].astype("datetime64[s]"),
            "channel": np.array(names, dtype=object)[signal],
        }
        return keys | {name: values[row, signal] for name, values in columns.items()}
