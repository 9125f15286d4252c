"""The engine page's sections on models: how they compare, and which were in force."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from keelwatch.lake.declaration import Record
from keelwatch.report.data.fleet import Engine
from keelwatch.report.data.signals import Signal
from keelwatch.report.figures.comparison import comparison_figure
from keelwatch.report.figures.figure import Figure
from keelwatch.report.span import Span
from keelwatch.report.words import name_of, period
from keelwatch_udfs.engine.profile import Profile

_BASELINE = "last_value"
_FEATURE_SETS = {"all": "all features", "targets": "targets only", "well_fitted": "well fitted"}
_MOST_BARS = 40


@dataclass(frozen=True)
class Comparison:
    figure: Figure | None
    studied: list[Record]  # by model and feature set, the best first
    nightly: dict[str, Signal]


def comparison_section(
    signals: dict[str, Signal], study: list[Record], profile: Profile
) -> Comparison:
    nightly = {name: signal for name, signal in sorted(signals.items()) if signal.forecaster.count}
    if studied := _studied(study):
        ratios = {row["label"]: row["ratio"] for row in studied if row["model"] != _BASELINE}
        span, seconds = Span(study[0]["day"], study[0]["last_day"]), study[0]["window_seconds"]
        caption = f"The study of {period(span)}, {seconds:g} s ahead, averaged over the targets."
    else:
        ratios = {
            name_of(name, profile).label: _ratio(signal.forecaster.mae, signal.last_value.mae)
            for name, signal in list(nightly.items())[:_MOST_BARS]
        }
        caption = "The nightly forecaster's mean absolute error, on windows it had not seen."
    return Comparison(comparison_figure(ratios, caption), studied, nightly)


def _studied(study: list[Record]) -> list[Record]:
    targets = [row for row in study if row["is_target"]]
    baseline = {row["channel"]: row["mae"] for row in targets if row["model"] == _BASELINE}
    contenders = defaultdict(list)
    for row in targets:
        ratio = _ratio(row["mae"], baseline.get(row["channel"]))
        contenders[row["model"], row["feature_set"]].append(row | {"ratio": ratio})
    rows = [
        {"model": model, "label": _label(model, features)}
        | {name: _mean(own, name) for name in ("r2", "mae", "mse", "mape_pct", "ratio")}
        for (model, features), own in contenders.items()
    ]
    return sorted(rows, key=lambda row: (math.isnan(row["mae"]), row["mae"]))


def _label(model: str, features: str) -> str:
    if model == _BASELINE:
        return "Last value"
    name = "No network" if model == "linear" else model.upper()
    return f"{name}, {_FEATURE_SETS.get(features, features)}"


def _ratio(error: float | None, baseline: float | None) -> float:
    return error / baseline if error is not None and baseline else math.nan


def _mean(rows: list[Record], name: str) -> float:
    known = [row[name] for row in rows if row[name] is not None and math.isfinite(row[name])]
    return fmean(known) if known else math.nan


def model_history(engine: Engine) -> list[Record]:
    """Trainings, the latest first, with their held-out errors unpacked."""
    in_force = next((day["model_id"] for day in reversed(engine.days) if day["model_id"]), None)
    return [
        model
        | {
            "metrics": json.loads(model["metrics"] or "{}"),
            "is_in_force": in_force is not None and model["model_id"] == in_force,
        }
        for model in reversed(engine.models)
    ]
