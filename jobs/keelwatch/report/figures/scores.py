"""The LSCP scores' histogram, and the ensemble against its single detectors."""

import numpy as np

from keelwatch.lake.declaration import Record
from keelwatch.report.data.series import Series
from keelwatch.report.figures import figure as fg
from keelwatch.report.figures.figure import Figure, Spec
from keelwatch.report.words import number

_BINS = 60
_UPRIGHT: Spec = {"textangle": -90, "textposition": "middle", "xanchor": "center"}


def score_histogram(scores: Series) -> Figure | None:
    if not scores.has("score", "threshold"):
        return None
    values, threshold = scores["score"], float(scores["threshold"][-1])
    earlier = sorted(set(np.unique(scores["threshold"]).tolist()) - {threshold})
    low, highest = min(float(values.min()), threshold), max([threshold, *earlier])
    # A fault's scores can be hundreds of times the threshold, and would flatten the rest.
    high = highest + 2 * (highest - low or 1)
    counts, edges = np.histogram(np.minimum(values, high), _BINS, (low, high))
    rules = [fg.rule(level, "", fg.GREY, "dot") for level in earlier]
    caption = "Scores to the right of the threshold are anomalies."
    if earlier:
        caption += " Dotted lines are the thresholds of earlier models."
    if values.max() > high:
        caption += f" The last bar holds all higher scores, up to {number(float(values.max()))}."
    return _histogram(edges, counts, threshold, rules, caption)


def survey_histogram(survey: Record) -> Figure:
    others = [(name, level) for name, level in survey["percentiles"] or () if level is not None]
    rules = [
        fg.rule(level, fg.plain(name), fg.GREY, "dot", **_UPRIGHT)
        for name, level in others
        if level != survey["threshold"]
    ]
    listed = ", ".join(f"{name}: {number(level)}" for name, level in others)
    caption = f"Dotted lines are other percentiles ({listed})." if others else ""
    edges, counts = np.array(survey["histogram_edges"]), np.array(survey["histogram_counts"])
    return _histogram(edges, counts, survey["threshold"], rules, caption)


def _histogram(
    edges: np.ndarray, counts: np.ndarray, threshold: float, rules: list[Spec], caption: str
) -> Figure:
    middles = (edges[:-1] + edges[1:]) / 2
    bars = {"type": "bar", "name": "Windows", "x": middles, "y": counts, "width": np.diff(edges)}
    top = float(np.log10(max(counts.max(initial=1), 10))) + 0.2
    layout = {
        "xaxis": fg.axis("LSCP score"),
        "yaxis": fg.axis("Windows (log scale)", type="log", dtick=1, range=[-0.3, top]),
        "shapes": [
            *rules,
            fg.rule(threshold, f"Threshold {number(threshold)}", fg.RED),
        ],
        "showlegend": False,
    }
    traces = [bars | {"marker": {"color": "#8fa3b5"}}]
    return Figure("histogram", "Scores and threshold", caption, traces, layout, 340)


def agreement_figure(survey: Record) -> Figure | None:
    if not survey["lof_neighbours"]:
        return None
    shares = 100 * np.array(survey["lof_agreement"], float)
    trace = fg.line("Single LOF", np.array(survey["lof_neighbours"]), shares, fg.BLUE)
    layout = {
        "xaxis": fg.axis("Neighbours (k) of the single LOF"),
        "yaxis": fg.axis("Anomalies also flagged, %", range=[0, 104]),
        "showlegend": False,
    }
    caption = "How many of the ensemble's anomalies each detector would have found by itself."
    traces = [trace | {"mode": "lines+markers"}]
    return Figure("agreement", "Ensemble against single LOFs", caption, traces, layout, 340)
