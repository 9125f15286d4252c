"""An alert's evidence. A model's symptom has its control chart; any other, the log itself."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from keelwatch.lake.declaration import Record
from keelwatch.report.data.readings import read_movement, read_readings
from keelwatch.report.data.series import Grid, Series
from keelwatch.report.data.signals import read_signals
from keelwatch.report.data.sources import Slice
from keelwatch.report.data.voyage import read_scores
from keelwatch.report.figures import charts
from keelwatch.report.figures import figure as fg
from keelwatch.report.figures.figure import Figure, Spec
from keelwatch.report.figures.readings import View
from keelwatch.report.span import Span
from keelwatch.report.words import Name, name_of
from keelwatch_udfs.alerting.episodes import SENSOR, channel_of
from keelwatch_udfs.engine.channels import Channel
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.guarding.findings import GUARD, LOGGER, LOST

_BUCKETS, _MOST_OTHERS = 300, 24
_FORECAST, _LSCP = "forecast_", "lscp_score"
_CLOSE_UP_SECONDS = 6 * 3600  # on either side of the raising


@dataclass(frozen=True)
class Siblings:
    """Each part's reading at one time."""

    heading: str
    at: datetime | None
    against: str
    unit: str
    parts: dict[str, tuple[float, float]]  # actual and expected, by the crew's name
    suspects: list[str]
    figure: Figure | None = None


class Evidence:
    def __init__(self, alert: Record, profile: Profile, span: Span, slices: list[Slice]) -> None:
        self._alert, self._profile, self._grid = alert, profile, Grid(span, _BUCKETS)
        residuals, self._windows, self._scores = slices
        self._symptoms, self._marks = alert["symptoms"] or [], _marks(alert)
        self.leading = alert["channel"].removeprefix(_FORECAST)
        named = (channel_of(symptom).removeprefix(_FORECAST) for symptom in self._symptoms)
        self._names = list(dict.fromkeys([self.leading, *named]))
        # The part at fault has the siblings that matter, even if another sensor leads.
        placed = (c for c in profile.known(self._names) if c.component == alert["component"])
        self._subject = next((c for c in placed if c.part), profile.signal(self.leading))
        self._signals = read_signals(
            residuals, self._grid, lambda name: name in self._names or self._is_sibling(name)
        )
        self.controls = {name: own.control() for name, own in self._signals.items() if own.judged}

    def _is_sibling(self, name: str) -> bool:
        channel, family = self._profile.channel(name), self._subject and self._subject.family
        return bool(family and channel and channel.family == family)

    def is_found_by(self, *prefixes: str, name: str | None = None) -> bool:
        return any(prefix + (name or self.leading) in self._symptoms for prefix in prefixes)

    @cached_property
    def _views(self) -> list[View]:
        """Of the whole span, and of the hours around the raising."""
        raised = self._alert["raised_at"].timestamp()
        ends = (datetime.fromtimestamp(raised + s * _CLOSE_UP_SECONDS, UTC) for s in (-1, 1))
        grids = [self._grid, Grid(Span(*(end.date() for end in ends)), 2 * _BUCKETS)]
        sensors = [name for name in self._names if name not in (LOGGER, _LSCP)]
        found = read_readings(self._windows, self._profile, sensors[: _MOST_OTHERS + 1], grids)
        return [
            View(readings, grid, self._profile, self._marks)
            for readings, grid in zip(found, grids, strict=True)
        ]

    def _channel(self, name: str) -> Channel | None:
        return next((c for c in self._views[0].readings.channels if c.name == name), None)

    def _sign(self, name: str) -> int:
        """The side on which it went wrong."""
        actual, expected = self._alert["actual"], self._alert["expected"]
        if name == self.leading and actual is not None and expected is not None:
            return 1 if actual > expected else -1
        readings = self._views[0].readings
        since = readings.rows.time >= self._alert["started_at"].timestamp()
        low, high = (np.ma.masked_invalid(readings.extreme(name, sign)) for sign in (-1, 1))
        usual = np.ma.median(high[~since] if high[~since].count() else high)
        if not high[since].count():
            return 1
        return 1 if high[since].max() - usual >= usual - low[since].min() else -1

    def _figures_of(self, name: str) -> list[Figure]:
        if name == LOGGER:
            moving = read_movement(self._windows, self._profile, self._grid)
            return [self._views[0].movement(moving)]
        if name == _LSCP:
            rows = self._grid.thin(read_scores(self._scores), ["score"])
            return [charts.score_chart(rows, self._grid, self._marks)]
        figures, label = [], name_of(name, self._profile, self._signals)
        is_guarded = self.is_found_by(GUARD, name=name)
        needs_log = self.is_found_by(GUARD, LOST, SENSOR, name=name) or name not in self.controls
        if needs_log and (channel := self._channel(name)):
            view = self._views[0]
            figures.append(
                view.guarded(channel, self._sign(name)) if is_guarded else view.as_logged(channel)
            )
        if _FORECAST + name in (self._alert["channel"], *self._symptoms) and name in self._signals:
            forecast = self._signals[name].forecast()
            figures.append(charts.forecast_chart(name, label, forecast, self._grid))
        # A model that never saw the symptom would only show a healthy engine.
        if name in self.controls and (self.is_found_by("", name=name) or not figures):
            control = self.controls[name]
            figures.append(charts.control_chart(name, label, control, self._grid, self._marks))
        return figures

    def figures(self) -> list[Figure]:
        """Of the leading symptom. What a guard found may have lasted minutes, so it is enlarged."""
        figures = self._figures_of(self.leading)
        if self.is_found_by(GUARD) and (channel := self._channel(self.leading)):
            close = self._views[1].guarded(channel, self._sign(self.leading))
            title = f"{close.title}, around the time of the alert"
            whole = replace(figures[0], title=f"{close.title}, before and since", caption="")
            figures[:1] = replace(close, name="close-up", title=title), whole
        return figures

    def others(self) -> list[Figure]:
        names = self._names[1 : _MOST_OTHERS + 1]
        return [figure for name in names for figure in self._figures_of(name)[:1]]

    def labels(self) -> list[str]:
        """Of every symptom."""
        special = {LOGGER: "The logger", _LSCP: "The LSCP score"}
        among = {*self._signals, *self._names} - special.keys()
        return [special.get(n) or name_of(n, self._profile, among).label for n in self._names]

    def siblings(self) -> Siblings | None:
        if self._subject is None or self.is_found_by(LOST, name=self._subject.name):
            return None
        name = self._subject.name
        is_charted = self.is_found_by("", name=name) or not self.is_found_by(GUARD, name=name)
        return self._charted_siblings() if is_charted else self._logged_siblings(self._subject)

    def _suspects(self, members: list[Channel]) -> list[str]:
        """When most parts fail alike, the alert names them all."""
        named = (self._alert["component"] or "").split(", ")
        return [c.component or "" for c in members if c.name in self._names or c.component in named]

    def _charted_siblings(self) -> Siblings | None:
        known = self._profile.known(filter(self._is_sibling, self.controls))
        if len(members := sorted(known, key=lambda channel: channel.order)) < 2:
            return None
        unit, suspects = members[0].unit, self._suspects(members)
        rows: dict[str, Series] = {c.component or "": self.controls[c.name] for c in members}
        latest = {c.component or "": self._signals[c.name].latest for c in members}
        parts = {part: (now["actual"], now["expected"]) for part, now in latest.items()}
        title = Name.of_family(members[0]).label
        figure = charts.siblings_chart(title, rows, suspects, unit, self._grid, self._marks)
        return Siblings("Latest steady window", None, "Expected", unit, parts, suspects, figure)

    def _logged_siblings(self, subject: Channel) -> Siblings | None:
        readings, sign = self._views[0].readings, self._sign(subject.name)
        if not (members := readings.family(subject)):
            return None
        values = np.ma.masked_invalid([readings.extreme(c.name, sign) for c in members])
        middle = np.ma.median(values, axis=0)
        gap = sign * (readings.extreme(subject.name, sign) - middle.filled(np.nan))
        gap[readings.rows.time < self._alert["started_at"].timestamp()] = np.nan
        if not np.isfinite(gap).any():
            return None
        worst = int(np.nanargmax(gap))
        parts = {
            c.component or "": (float(value), float(middle[worst]))
            for c, value in zip(members, values[:, worst].filled(np.nan), strict=True)
        }
        at = datetime.fromtimestamp(int(readings.rows.time[worst]), UTC)
        return Siblings("At its worst", at, "Median", subject.unit, parts, self._suspects(members))


def _marks(alert: Record) -> list[Spec]:
    marks = [
        fg.rule(fg.instant(alert["started_at"]), "Onset", fg.GREY, "dot", xanchor="right"),
        fg.rule(fg.instant(alert["raised_at"]), "Raised", fg.RED),
    ]
    if alert["ended_at"]:
        below = {"textposition": "start", "yanchor": "bottom"}
        marks.append(fg.rule(fg.instant(alert["ended_at"]), "Ended", fg.INK, "dash", **below))
    return marks
