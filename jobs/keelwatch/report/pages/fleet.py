"""The fleet page: which ship to call, what is new, what was not watched, and every ship's days."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass

from keelwatch.lake.declaration import Record
from keelwatch.queries.overview import BY_NEED, WORST_FIRST, is_urgent
from keelwatch.report.data.changes import Change
from keelwatch.report.data.fleet import Engine, Fleet
from keelwatch.report.folder import INDEX, Page
from keelwatch.report.pages.strip import scale, strip
from keelwatch.report.render import render

_WEEK_DAYS = 7
# A ship whose files always come a little late still has its news shown.
_MOST_LAG_DAYS = 2
_KINDS = ("new", "reopened", "escalated", "ended")
_STANDINGS = (*BY_NEED[: BY_NEED.index("ok")], "ended", *BY_NEED[BY_NEED.index("ok") :])


@dataclass(frozen=True)
class News:
    engine: Engine
    alert: Record
    change: Change


def fleet_page(fleet: Fleet, failures: list[Record], linkable: set[str]) -> Page:
    """It is cheap to fill, so its content is its own fingerprint."""
    ships: dict[str, list[Engine]] = defaultdict(list)
    for engine in fleet.engines:
        ships[engine.key.vessel_id].append(engine)
    calls = {ship: _open_alerts(engines) for ship, engines in ships.items()}
    news, earlier = _news(fleet)
    content = render(
        "fleet.html",
        span=fleet.span,
        ships=ships,
        calls={ship: alerts for ship, alerts in calls.items() if alerts},
        urgent=[(e, alert) for e in fleet.engines for alert in e.alerts if is_urgent(alert)],
        tally=Counter(map(_standing, ships.values())),
        news=news,
        earlier=earlier,
        fresh={n.change.alert_id: n.change.kind for n in reversed(news)},
        # A ship whose files came but could not be used is among the failures instead.
        silent=_reading("no_data", fleet),
        unwatched=_reading("unwatched", fleet),
        learning=_reading("learning", fleet),
        failures=failures,
        strips={engine.key: strip(engine.days, fleet.span) for engine in fleet.engines},
        scale=scale(fleet.span),
        linkable=linkable,
    )
    return Page(INDEX, hashlib.sha256(content).hexdigest(), lambda: content)


def _open_alerts(engines: list[Engine]) -> list[tuple[Engine, Record]]:
    pairs = [(engine, alert) for engine in engines for alert in engine.open_alerts]
    return sorted(pairs, key=lambda pair: WORST_FIRST.index(pair[1]["severity"]))


def _reading(status: str, fleet: Fleet) -> list[Engine]:
    return [engine for engine in fleet.engines if engine.latest["status"] == status]


def _standing(engines: list[Engine]) -> str:
    """A ship stands as its neediest engine does."""
    if engines[0].open_alerts:
        return "alert"
    # The day on which an alert ends still reads `alert`, whether or not it was watched.
    statuses = [engine.latest["status"].replace("alert", "ended") for engine in engines]
    return str(min(statuses, key=_STANDINGS.index))


def _news(fleet: Fleet) -> tuple[list[News], list[News]]:
    """The changes on each engine's latest day with data, and the others of the past week."""
    latest, earlier = [], []
    for engine in fleet.engines:
        alerts = {a["alert_id"]: a for a in engine.alerts if a["verdict"] != "dismissed"}
        for change in (change for change in engine.changes if change.alert_id in alerts):
            age, item = (
                (fleet.span.last - change.day).days,
                News(engine, alerts[change.alert_id], change),
            )
            if change.day == engine.last_data and age <= _MOST_LAG_DAYS:
                latest.append(item)
            elif age < _WEEK_DAYS:
                earlier.append(item)
    latest.sort(key=lambda news: (not is_urgent(news.alert), _KINDS.index(news.change.kind)))
    earlier.sort(key=lambda news: news.change.day, reverse=True)
    return latest, earlier
