"""An alert's evidence. A model's symptom has its control chart; any other, the log itself."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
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
from keelwatch_udfs.monitoring.coupling import JOINT

_BUCKETS, _MOST_OTHERS = 300, 24
_FORECAST, _LSCP = "forecast_", "lscp_score"
_CLOSE_UP = timedelta(hours=4)  # on either side of the raising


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

    def _view_of(self, grid: Grid, names: list[str]) -> View:
        readings = read_readings(self._windows, self._profile, names, grid)
        return View(readings, grid, self._profile, self._marks)

    @cached_property
    def _view(self) -> View:
        sensors = [name for name in self._names if name not in (LOGGER, _LSCP)]
        return self._view_of(self._grid, sensors[: _MOST_OTHERS + 1])

    def _channel(self, name: str) -> Channel | None:
        return next((c for c in self._view.readings.channels if c.name == name), None)

    def _sign(self, name: str) -> int:
        """The side on which it went wrong."""
        actual, expected = self._alert["actual"], self._alert["expected"]
        if name == self.leading and actual is not None and expected is not None:
            return 1 if actual > expected else -1
        readings = self._view.readings
        since = readings.rows.time >= self._alert["started_at"].timestamp()
        low, high = (np.ma.masked_invalid(readings.extreme(name, sign)) for sign in (-1, 1))
        usual = np.ma.median(high[~since] if high[~since].count() else high)
        if not high[since].count():
            return 1
        return 1 if high[since].max() - usual >= usual - low[since].min() else -1

    def _figures_of(self, name: str) -> list[Figure]:
        if name == LOGGER:
            moving = read_movement(self._windows, self._profile, self._grid)
            return [self._view.movement(moving)]
        if name == _LSCP:
            rows = self._grid.thin(read_scores(self._scores), ["score"])
            return [charts.score_chart(rows, self._grid, self._marks)]
        figures, label = [], name_of(name, self._profile, self._signals)
        needs_log = self.is_found_by(GUARD, LOST, SENSOR, name=name) or name not in self.controls
        if needs_log and (channel := self._channel(name)):
            is_guarded = self.is_found_by(GUARD, name=name)
            figures.append(
                self._guarded(self._view, channel) if is_guarded else self._view.as_logged(channel)
            )
        if _FORECAST + name in (self._alert["channel"], *self._symptoms) and name in self._signals:
            forecast = self._signals[name].forecast()
            figures.append(charts.forecast_chart(name, label, forecast, self._grid))
        # A model that never saw the symptom would only show a healthy engine.
        if name in self.controls and (self.is_found_by("", name=name) or not figures):
            control = self.controls[name]
            figures.append(charts.control_chart(name, label, control, self._grid, self._marks))
        return figures

    def _guarded(self, view: View, channel: Channel) -> Figure:
        quoted = self._alert["actual"] if channel.name == self.leading else None
        return view.guarded(channel, self._sign(channel.name), quoted)

    def figures(self) -> list[Figure]:
        """Of the leading symptom."""
        is_brief = self.is_found_by(GUARD) and not self.is_found_by("")
        channel = self._channel(self.leading) if is_brief else None
        return [*self._figures_of(self.leading), *([self._close_up(channel)] if channel else [])]

    def _close_up(self, channel: Channel) -> Figure:
        """What only a guard has found may have lasted minutes."""
        raised = self._alert["raised_at"]
        first, last = raised - _CLOSE_UP, raised + _CLOSE_UP
        view = self._view_of(Grid(Span(first.date(), last.date()), 2 * _BUCKETS), [channel.name])
        figure = self._guarded(view, channel)
        hours = figure.layout["xaxis"] | {"range": [fg.instant(first), fg.instant(last)]}
        title, layout = "The hours around the alert", figure.layout | {"xaxis": hours}
        return replace(figure, name="close-up", title=title, caption="", layout=layout)

    def others(self) -> list[Figure]:
        names = self._names[1 : _MOST_OTHERS + 1]
        return [figure for name in names for figure in self._figures_of(name)[:1]]

    def other_labels(self) -> list[str]:
        special = {LOGGER: "The logger", _LSCP: "The LSCP score", JOINT: "The joint score"}
        among = {*self._signals, *self._names} - special.keys()
        return [special.get(n) or name_of(n, self._profile, among).label for n in self._names[1:]]

    def siblings(self) -> Siblings | None:
        if self._subject is None or self.is_found_by(LOST, name=self._subject.name):
            return None
        name = self._subject.name
        is_charted = self.is_found_by("", name=name) or not self.is_found_by(GUARD, name=name)
        return self._charted_siblings() if is_charted else self._logged_siblings(self._subject)

    def _suspects(self, members: list[Channel]) -> list[str]:
        """When most parts fail alike, the alert names them all."""
        named = (self._alert["component"] or "").split(", ")
        return [
            c.component or ""
            for c in members
            if c.component in named
            or c.name == self.leading
            or self.is_found_by(GUARD, name=c.name)
        ]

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
        readings, sign = self._view.readings, self._sign(subject.name)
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
