"""The route on a map, in one piece even where it crosses the date line."""

import math

import numpy as np

from keelwatch.report.data.voyage import Voyage
from keelwatch.report.figures import figure as fg
from keelwatch.report.figures.figure import Figure, Spec
from keelwatch.report.figures.sailing import anomaly_dots

_LEAST_MARGIN_DEG = 1.5
_STEPS_DEG = (1, 2, 5, 10, 20, 30, 60)


def route_figure(voyage: Voyage) -> Figure | None:
    north, east = voyage.operation.latitude or "", voyage.operation.longitude or ""
    fixes = voyage.sample.take(np.isfinite(voyage.sample[north] + voyage.sample[east]))
    if len(fixes) == 0:
        return None
    anomalies = voyage.anomalies
    west = western_edge(np.r_[fixes[east], anomalies[east]])
    x, y = _east_of(west, fixes[east]), fixes[north]
    # A voyage round the world leaves by one side of the map and comes back by the other.
    jumps = np.flatnonzero((np.abs(np.diff(x)) > 180) | (np.diff(fixes.time) > 86_400)) + 1
    last = {"color": "white", "size": 10, "line": {"color": fg.INK, "width": 2.5}}
    traces = [
        fg.line("Route", np.insert(x, jumps, np.nan), np.insert(y, jumps, np.nan), fg.INK),
        *anomaly_dots(anomalies["cluster"], _east_of(west, anomalies[east]), anomalies[north]),
        fg.dots("Last position", x[-1:], y[-1:], last),
    ]
    stretch = 1 / max(math.cos(math.radians((y.min() + y.max()) / 2)), 0.2)
    extent = max(float(np.ptp(x)), 2 * float(np.ptp(y)), 4 * _LEAST_MARGIN_DEG)
    step = next((step for step in _STEPS_DEG if extent / step <= 6), _STEPS_DEG[-1])
    layout = {
        "meta": {"coast": True},
        "plot_bgcolor": "#eaf3fa",
        "xaxis": _degrees(x, range(-540, 721, step), "EW"),
        "yaxis": _degrees(y, range(-90 // step * step, 91, step), "NS")
        | {"scaleanchor": "x", "scaleratio": stretch},
    }
    return Figure("route", "Route and anomalies", "Shorelines: GSHHG.", traces, layout, 420)


def western_edge(longitudes: np.ndarray) -> float:
    """Where the map is cut: in the middle of the widest stretch that the ship never visited."""
    visited = np.sort(longitudes[np.isfinite(longitudes)] % 360)
    gaps = np.diff(visited, append=visited[0] + 360)
    return float((visited[gaps.argmax()] + gaps.max() / 2) % 360 - 360)


def _east_of(west: float, longitudes: np.ndarray) -> np.ndarray:
    return np.asarray((longitudes - west) % 360 + west)


def _degrees(values: np.ndarray, ticks: range, sides: str) -> Spec:
    margin = max(_LEAST_MARGIN_DEG, 0.1 * float(np.ptp(values)))
    low, high = float(values.min()) - margin, float(values.max()) + margin
    near = [tick for tick in ticks if low - 40 * ticks.step < tick < high + 40 * ticks.step]
    return {
        "range": [low, high],
        "tickvals": near,
        "ticktext": [_bearing(tick, sides) for tick in near],
        "tickangle": 0,
        "gridcolor": "#d5e3ee",
    }


def _bearing(degrees: int, sides: str) -> str:
    wrapped = (degrees + 180) % 360 - 180
    return f"{abs(wrapped)}°{sides[wrapped < 0] if wrapped % 180 else ''}"
