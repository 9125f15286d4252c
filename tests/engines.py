"""Simulated engines as windows, and watching them, with no Spark and no lake."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from keelwatch.simulate import windows_of
from keelwatch_udfs.alerting.options import Alerting
from keelwatch_udfs.alerting.watch import Watch, WatchState
from keelwatch_udfs.alerting.wording import alert_row
from keelwatch_udfs.engine.profile import profile_of
from keelwatch_udfs.monitoring.monitor import fit_monitor
from keelwatch_udfs.monitoring.operating_point import CONTEXT_SECONDS
from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.fleet import plan_fleet

PERSISTENCE = 4
TWO_STROKE = profile_of()


def at(day):
    return datetime(2026, 1, 5, tzinfo=UTC) + timedelta(days=day)


def fault(kind, day, size, growth_days=0, until=None, **where):
    return Fault(kind, at(day), at(day + growth_days), size, ended_at=until and at(until), **where)


@cache
def simulated(*faults, days=50):
    (ship,) = plan_fleet(1, days, 11, constant_speed_share=0, faults_per_ship=0)
    return windows_of(replace(ship, faults=faults))


def altered(windows, channel, day, change):
    mean, column = windows.mean.copy(), windows.names.index(channel)
    later = windows.start >= at(day).timestamp()
    mean[later, column] = change(mean[later, column])
    return replace(windows, mean=mean)


def until(windows, day):
    return windows[windows.start < at(day).timestamp()]


def baseline_of(windows):
    return fit_monitor(until(windows, 30), at(30).timestamp(), PERSISTENCE)


@dataclass
class Alert:
    row: dict

    def __getattr__(self, name):
        return self.row[name]

    @property
    def deviation(self):
        return self.actual - self.expected


def alerts_on(windows, monitor=None, first_day=30, **settings):
    """Day by day, as the nights would."""
    monitor = monitor or baseline_of(windows)
    watch = Watch(monitor, windows.profile, Alerting(**settings), PERSISTENCE)
    state, ended = WatchState(), []
    for midnight in np.arange(at(first_day).timestamp(), windows.start[-1], 86_400):
        context, first, last = windows.start.searchsorted(
            midnight + np.array([-CONTEXT_SECONDS, 0, 86_400])
        )
        ended += watch.step(state, windows[context:last], first - context).ended
    episodes = sorted({*ended, *state.episodes}, key=lambda episode: episode.raised_at)
    return [Alert(alert_row(episode, "ship", "ME1")) for episode in episodes]
