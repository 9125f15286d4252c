"""Anomalies against what the ship was doing: its speed over time, and its speed against rpm."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from keelwatch.lake.declaration import Record
from keelwatch.report.data.voyage import Voyage
from keelwatch.report.figures import figure as fg
from keelwatch.report.figures.figure import Figure, Spec
from keelwatch.report.words import name_of
from keelwatch_udfs.engine.profile import Profile

_STATES = {
    "under_way": ("Under way", fg.BLUE),
    "manoeuvring": ("Manoeuvring", "#e69f00"),
    "idle": ("Idle", fg.GREY),
}
_MOST_SEGMENTS = 3000


def anomaly_dots(clusters: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[Spec]:
    """A trace for each pattern, which has the same shape and colour in every figure."""
    labels = np.nan_to_num(clusters, nan=-1).astype(int)
    return [
        fg.dots(
            f"Pattern {label}" if label >= 0 else "Anomaly",
            x[labels == label],
            y[labels == label],
            fg.marker_of(label),
        )
        for label in np.unique(labels).tolist()
    ]


def pace_figure(voyage: Voyage, profile: Profile, segments: Sequence[Record] = ()) -> Figure | None:
    if voyage.pace is None:
        return None
    name, anomalies = name_of(voyage.pace, profile), voyage.anomalies
    trace = voyage.trace.broken(voyage.grid.longest_step)
    traces = [
        fg.line(name.label, fg.times(trace.time), trace[voyage.pace], fg.GREY, 1.1),
        *anomaly_dots(anomalies["cluster"], fg.times(anomalies.time), anomalies[voyage.pace]),
    ]
    layout = {"xaxis": fg.time_axis(voyage.grid.span), "yaxis": fg.axis(name.unit)}
    caption = "An anomaly is a window unlike those that the model learnt from. It is not an alert."
    if segments:
        traces += _segment_lanes(segments)
        lanes = {"tickvals": list(range(len(_STATES))), "range": [len(_STATES) - 0.4, -0.6]}
        lanes |= {"ticktext": [label for label, _ in _STATES.values()], "tickfont": {"size": 10}}
        layout["xaxis"] |= {"anchor": "y2"}
        layout["yaxis"] |= {"domain": [0.23, 1]}
        layout["yaxis2"] = lanes | {"domain": [0, 0.19], "fixedrange": True}
        caption = f"The lanes show what this engine was doing. {caption}"
    return Figure("speed", f"{name.label} and anomalies", caption, traces, layout, 360)


def _segment_lanes(segments: Sequence[Record]) -> list[Spec]:
    """A lane for each state, so that position tells them apart."""
    ordered = sorted(segments, key=lambda segment: segment["started_at"])
    whole = ordered[-1]["ended_at"].timestamp() - ordered[0]["started_at"].timestamp()
    bridged = whole / _MOST_SEGMENTS if len(ordered) > _MOST_SEGMENTS else 0
    stretches: dict[str, list[list[float]]] = defaultdict(list)
    for segment in ordered:
        start, end = segment["started_at"].timestamp(), segment["ended_at"].timestamp()
        own = stretches[segment["state"]]
        if own and start - own[-1][1] <= bridged:
            own[-1][1:] = end, end
        else:
            own.append([start, end, end])
    return [
        fg.line(
            label,
            fg.times(np.array(stretches[state], np.int64).ravel()),
            np.tile([lane, lane, np.nan], len(stretches[state])),
            colour,
            9,
            yaxis="y2",
            showlegend=False,
            hoverinfo="x+name",
        )
        for lane, (state, (label, colour)) in enumerate(_STATES.items())
    ]


def speed_against_rpm(voyage: Voyage, profile: Profile) -> Figure | None:
    normal, anomalies = voyage.normal, voyage.anomalies
    rpm, speed = voyage.operation.speed or "", voyage.operation.ground_speed or ""
    if not (normal.has(rpm, speed) or anomalies.has(rpm, speed)):
        return None
    traces = [
        fg.dots("Normal", normal[rpm], normal[speed], {"color": fg.PALE, "size": 4}),
        *anomaly_dots(anomalies["cluster"], anomalies[rpm], anomalies[speed]),
    ]
    across, up = (fg.axis(name_of(name, profile).heading) for name in (rpm, speed))
    layout = {"xaxis": across, "yaxis": up}
    caption = "Normal windows are an even sample of the time under way."
    return Figure("speed-rpm", "Speed against rpm", caption, traces, layout, 340)
