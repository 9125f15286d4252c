"""An alert's view: the sentence, the evidence, what to check, and how to give a verdict."""

import shlex
from functools import partial

import numpy as np

from keelwatch.config.location import Location
from keelwatch.lake.declaration import Record
from keelwatch.lake.tables import RESIDUALS, SCORES, WINDOWS
from keelwatch.report.assets import edition
from keelwatch.report.data.fleet import Engine
from keelwatch.report.data.series import Grid, Series
from keelwatch.report.data.signals import read_signals
from keelwatch.report.data.sources import Slice, Sources
from keelwatch.report.data.voyage import read_channel, read_scores
from keelwatch.report.figures import charts
from keelwatch.report.figures import figure as fg
from keelwatch.report.figures.figure import Figure, Spec
from keelwatch.report.folder import Page, alert_path
from keelwatch.report.render import render
from keelwatch.report.span import DAY, Span
from keelwatch.report.words import Name, name_of
from keelwatch_udfs.alerting.causes import SENSOR_STUCK
from keelwatch_udfs.alerting.episodes import channel_of
from keelwatch_udfs.engine.digests import digest

_BUCKETS = 300
_LEAD_IN_DAYS, _LEAD_OUT_DAYS = 5, 2
_FORECAST, _LSCP = "forecast_", "lscp_score"
# A trend needs some points, and a change by this factor.
_LEAST_TREND_ROWS, _TREND_FACTOR = 12, 1.2


def alert_page(engine: Engine, alert: Record, sources: Sources, lake: Location) -> Page:
    span = _span(engine, alert)
    slices = [sources.slice(table, span) for table in (RESIDUALS, WINDOWS, SCORES)]
    notes = [e for e in engine.events if e["alert_id"] == alert["alert_id"]]
    changes = [change for change in engine.changes if change.alert_id == alert["alert_id"]]
    facts = {"alert": alert, "notes": notes, "changes": changes, "commands": _commands(alert, lake)}
    versions = [source.version for source in slices]
    fingerprint = digest(edition(), engine.profile, span, facts, versions)
    fill = partial(_render, engine, alert, Grid(span, _BUCKETS), slices, facts)
    return Page(alert_path(alert["alert_id"]), fingerprint, fill)


def _span(engine: Engine, alert: Record) -> Span:
    """From some healthy days before the onset, however long ago that was."""
    last = max(engine.last_data or alert["day"], alert["day"])
    if alert["ended_at"]:
        last = min(last, alert["day"] + _LEAD_OUT_DAYS * DAY)
    return Span(alert["started_at"].date() - _LEAD_IN_DAYS * DAY, last)


def _commands(alert: Record, lake: Location) -> dict[str, str]:
    return {
        verdict: shlex.join(["keelwatch", verdict, alert["alert_id"], "--lake", str(lake)])
        for verdict in ("confirm", "dismiss")
    }


def _render(engine: Engine, alert: Record, grid: Grid, slices: list[Slice], facts: Record) -> bytes:
    residuals, windows, scores = slices
    leading, marks = alert["channel"].removeprefix(_FORECAST), _marks(alert)
    symptoms = [channel_of(s).removeprefix(_FORECAST) for s in alert["symptoms"] or ()]
    profile = engine.profile
    family = (own := profile.signal(leading)) and own.family

    def is_sibling(signal: str) -> bool:
        channel = profile.channel(signal)
        return bool(family and channel and channel.family == family)

    signals = read_signals(residuals, grid, lambda s: s in (leading, *symptoms) or is_sibling(s))
    controls = {name: signal.control() for name, signal in signals.items() if signal.judged}
    name = Name("LSCP score", "") if leading == _LSCP else name_of(leading, profile, signals)
    is_stuck = SENSOR_STUCK in (alert["likely_faults"] or ())[:1]

    evidence: list[Figure] = []
    if leading == _LSCP:
        rows = grid.thin(read_scores(scores), ["score"])
        rows = Series(rows.time, {"actual": rows["score"]})
        evidence.append(charts.reading_chart(name, rows, grid, marks))
    elif is_stuck or leading not in controls:
        evidence.append(
            charts.reading_chart(name, read_channel(windows, leading, grid), grid, marks)
        )
    if leading != alert["channel"] and leading in signals:
        evidence.append(charts.forecast_chart(leading, name, signals[leading].forecast(), grid))
    if leading in controls:
        evidence.append(charts.control_chart(leading, name, controls[leading], grid, marks))

    members = sorted(profile.known(filter(is_sibling, controls)), key=lambda c: c.order)
    parts = {c.component or "": c.name for c in members if len(members) > 1}
    suspect = next(
        (part for part, signal in parts.items() if signal == leading), alert["component"]
    )
    siblings = {part: controls[signal] for part, signal in parts.items()}
    return render(
        "alert.html",
        engine=engine.key,
        span=grid.span,
        evidence=evidence,
        trend=None if is_stuck or alert["ended_at"] else trend(controls.get(leading), alert),
        siblings=siblings and charts.siblings_chart(siblings, suspect, name.unit, grid, marks),
        latest={part: signals[signal] for part, signal in parts.items()},
        suspect=suspect,
        others=[
            charts.control_chart(s, name_of(s, profile, signals), controls[s], grid, marks)
            for s in dict.fromkeys(symptoms)
            if s != leading and s in controls
        ],
        **facts,
    )


def _marks(alert: Record) -> list[Spec]:
    marks = [
        fg.rule(fg.instant(alert["started_at"]), "Onset", fg.GREY, "dot", xanchor="right"),
        fg.rule(fg.instant(alert["raised_at"]), "Raised", fg.RED),
    ]
    if alert["ended_at"]:
        below = {"textposition": "start", "yanchor": "bottom"}
        marks.append(fg.rule(fg.instant(alert["ended_at"]), "Ended", fg.INK, "dash", **below))
    return marks


def trend(rows: Series | None, alert: Record) -> str | None:
    """The deviation in the last third of the time since the alert, against the third before."""
    if rows is None:
        return None
    since = np.abs(rows["actual"] - rows["expected"])[rows.time >= alert["raised_at"].timestamp()]
    if len(since) < _LEAST_TREND_ROWS:
        return None
    _, before, now = map(np.nanmedian, np.array_split(since, 3))
    if now > _TREND_FACTOR * before:
        return "Growing"
    return "Easing" if before > _TREND_FACTOR * now else "Steady"
