"""The engine page's section on its latest survey."""

from dataclasses import dataclass, replace

import numpy as np

from keelwatch.lake.declaration import Record
from keelwatch.lake.tables import SURVEY_PATTERNS, SURVEY_SCORES, SURVEYS
from keelwatch.report.data.sources import Slice
from keelwatch.report.data.voyage import read_scores, voyage_of
from keelwatch.report.figures.figure import Figure
from keelwatch.report.figures.route import route_figure
from keelwatch.report.figures.sailing import pace_figure, speed_against_rpm
from keelwatch.report.figures.scores import agreement_figure, survey_histogram
from keelwatch.report.span import Span
from keelwatch.report.words import name_of
from keelwatch_udfs.engine.profile import Profile


@dataclass(frozen=True)
class Survey:
    facts: Record
    span: Span
    scored: int  # of this engine, where `facts` are of all that were fitted together
    flagged: int
    drawn: int
    # Shares within an hour of a change of speed.
    anomalies_near_change: float | None
    others_near_change: float | None
    patterns: list[Record]
    speeds: dict[str, str]  # the headings of those that a pattern has, by channel
    narrow: list[Figure]
    wide: list[Figure]


def survey_section(slices: dict[str, Slice], profile: Profile) -> Survey | None:
    surveys = slices[SURVEYS.name].records()
    if not surveys:
        return None
    facts = surveys[-1]
    span, scores = Span(facts["day"], facts["last_day"]), read_scores(slices[SURVEY_SCORES.name])
    voyage = voyage_of([scores], scores, span, profile.operation)
    is_anomaly, near = scores["is_anomaly"] == 1, scores["near_speed_change"]
    return Survey(
        facts,
        span,
        len(scores),
        int(is_anomaly.sum()),
        len(voyage.anomalies),
        _share(near[is_anomaly]),
        _share(near[~is_anomaly]),
        sorted(slices[SURVEY_PATTERNS.name].records(), key=lambda pattern: pattern["cluster"]),
        {
            speed: f"#{name_of(speed, profile).heading}"
            for speed in (profile.operation.ground_speed, profile.operation.speed)
            if speed and speed in SURVEY_PATTERNS.schema.names
        },
        _own(survey_histogram(facts), agreement_figure(facts)),
        _own(
            pace_figure(voyage, profile), speed_against_rpm(voyage, profile), route_figure(voyage)
        ),
    )


def _share(flags: np.ndarray) -> float | None:
    return float(np.nanmean(flags)) if np.isfinite(flags).any() else None


def _own(*figures: Figure | None) -> list[Figure]:
    """Named apart from the nightly figures on the same page."""
    return [replace(figure, name=f"survey-{figure.name}") for figure in figures if figure]
