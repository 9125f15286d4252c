"""How each pattern of anomalies differs from normal running, feature by feature."""

import textwrap
from collections import defaultdict

import numpy as np

from keelwatch.report.data.series import Series
from keelwatch.report.data.voyage import Voyage
from keelwatch.report.figures import figure as fg
from keelwatch.report.figures.figure import Figure, Spec
from keelwatch.report.words import counted, name_of, number
from keelwatch_udfs.engine.channels import mean_of
from keelwatch_udfs.engine.profile import Profile

_MOST_PATTERNS, _MOST_FEATURES = 6, 8
_QUANTILES = {"lowerfence": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.95}
_MEDIAN = list(_QUANTILES).index("median")
_NOT_CHANNELS = {"is_under_way", "is_normal"}


def pattern_figures(voyage: Voyage, profile: Profile) -> list[Figure]:
    normal, anomalies = voyage.normal, voyage.anomalies
    features = _features(normal, profile)
    if not features or len(anomalies) == 0:
        return []
    usual, strange = _values(normal, features), _values(anomalies, features)
    mean, scale = np.nanmean(usual, axis=0), np.nanstd(usual, axis=0)
    # A sensor that rests on one value has no spread to measure by.
    scale = np.maximum(scale, 1e-3 * np.abs(mean) + 1e-9)
    usual_boxes = _boxes(usual)
    clusters = anomalies["cluster"]
    labels, sizes = np.unique(clusters[np.isfinite(clusters)], return_counts=True)
    figures = []
    for label in sorted(labels[np.argsort(-sizes)[:_MOST_PATTERNS]].astype(int).tolist()):
        boxes = _boxes(strange[clusters == label])
        distance = np.abs(boxes[_MEDIAN] - mean) / scale
        shown = [i for i in np.argsort(-distance)[:_MOST_FEATURES] if np.isfinite(distance[i])]
        names = [name_of(list(features)[i], profile) for i in shown]
        ticks = [
            f"{fg.plain(textwrap.shorten(name.label, 36, placeholder='…'))}<br>"
            f"<b>{number(boxes[_MEDIAN, i])}</b> against {number(usual_boxes[_MEDIAN, i])} "
            f"{fg.plain(name.unit)}"
            for i, name in zip(shown, names, strict=True)
        ]
        traces = [
            _box("Normal", ((usual_boxes - mean) / scale)[:, shown], fg.GREY, "white"),
            _box(
                f"Pattern {label}", ((boxes - mean) / scale)[:, shown], fg.INK, fg.colour_of(label)
            ),
        ]
        figures.append(_figure(label, int((clusters == label).sum()), ticks, traces))
    return figures


def _features(normal: Series, profile: Profile) -> dict[str, list[str]]:
    """Each feature's channels. As in the LSCP paper, siblings are averaged and some left out."""
    features = defaultdict(list)
    for c in profile.known(normal.columns.keys() - _NOT_CHANNELS):
        if normal.has(c.name) and not (c.role == "ignored" or c.paper_drops or c.repeats):
            features[mean_of(c.kind) if c.part else c.name].append(c.name)
    return {feature: names for feature, names in features.items() if normal.has(*names)}


def _values(rows: Series, features: dict[str, list[str]]) -> np.ndarray:
    return np.column_stack([np.mean([rows[n] for n in own], axis=0) for own in features.values()])


def _boxes(values: np.ndarray) -> np.ndarray:
    """The quantiles of each column, by nearest rank. NaN sorts last, and is left out."""
    last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
    ranks = np.rint(np.outer(list(_QUANTILES.values()), last)).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), ranks, axis=0)


def _box(name: str, boxes: np.ndarray, outline: str, fill: str) -> Spec:
    return dict(zip(_QUANTILES, boxes, strict=True)) | {
        **{"type": "box", "orientation": "h", "name": name, "y": list(range(boxes.shape[1]))},
        **{"line": {"color": outline, "width": 1}, "fillcolor": fill, "hoverinfo": "skip"},
    }


def _figure(label: int, size: int, ticks: list[str], traces: list[Spec]) -> Figure:
    rows = {"tickvals": list(range(len(ticks))), "ticktext": ticks, "tickfont": {"size": 10}}
    layout = {
        "boxmode": "group",
        "xaxis": fg.axis("σ from normal", zeroline=True),
        "yaxis": rows | {"range": [len(ticks) - 0.5, -0.5], "showgrid": False},
    }
    caption = (
        f"The features that differ most, with their medians, over {counted(size, 'window')}. "
        "Boxes hold the middle half, and whiskers 90%."
    )
    title = f"Pattern {label} against normal"
    return Figure(f"pattern-{label}", title, caption, traces, layout, 100 + 32 * len(ticks))
