"""A made-up engine's samples at any rate, and what the nights make of them, with no Spark."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from engines import PERSISTENCE, Alert, at
from keelwatch.lake.engine_files import EngineKey
from keelwatch.planning.history import History
from keelwatch.planning.status import status_rows
from keelwatch_udfs.alerting.wording import alert_row
from keelwatch_udfs.engine import storage
from keelwatch_udfs.engine.profile import profile_of
from keelwatch_udfs.model.coverage import Coverage
from keelwatch_udfs.model.engine_model import EngineModel
from keelwatch_udfs.model.healthy import Alerted, without_faults
from keelwatch_udfs.model.options import Methods
from keelwatch_udfs.model.scoring import EngineState, Scorer
from keelwatch_udfs.monitoring.monitor import fit_monitor
from keelwatch_udfs.monitoring.operating_point import CONTEXT_SECONDS
from keelwatch_udfs.preparation.day import prepare_day
from keelwatch_udfs.preparation.windows import Windows

ENGINE, METHODS = EngineKey("ship", "ME1"), Methods()
RPM, LOAD, OIL, MIST = "engine_speed_rpm", "load_pct", "lube_oil_inlet_press_bar", "oil_mist_mgl"
WATER, OIL_INLET, THRUST = "jacket_outlet_temp_c", "lube_oil_inlet_temp_c", "thrust_bearing_temp_c"
EXHAUSTS = [f"cyl{n}_exhaust_temp_c" for n in range(1, 7)]
BEARINGS = [f"main_bearing{n}_temp_c" for n in range(1, 5)]


def hour(number):
    return at(0) + timedelta(hours=number)


def samples(hours, step=60, kind="two_stroke", seed=0, manoeuvres=(), stops=()):
    """A healthy log, whose load changes every few hours. Spans are pairs of hours."""
    rng, t = np.random.default_rng(seed), np.arange(0, hours * 3600, step) / 3600
    orders = rng.uniform(0.45, 0.8, int(hours) // 3 + 2).repeat(2)
    load = np.interp(t, np.arange(len(orders)) * 1.5, orders)
    for first, last in manoeuvres:
        load = np.where((first <= t) & (t < last), 0.25 + 0.15 * np.sin(50 * t), load)
    running = np.ones(len(t))
    for first, last in stops:
        running[(first <= t) & (t < last)] = 0
    is_slow, is_governed = kind.startswith("two_stroke"), kind in ("constant_speed", "dual_fuel")
    speed = np.ones(len(t)) if is_governed else np.cbrt(load)

    def sensor(level, noise, at_rest=0.0):
        return np.where(running, level + rng.normal(0, noise, len(t)), at_rest)

    def temperature(level, noise):
        return np.where(running, level, 45) + rng.normal(0, noise, len(t))

    columns = {
        RPM: sensor((100 if is_slow else 750) * speed, 0.2),
        LOAD: sensor(100 * load, 0.3),
        OIL: sensor(2.6 if is_slow else 2.2 + 2.5 * speed, 0.02),
        MIST: sensor(0.08, 0.005),
        WATER: temperature(78 + 6 * load, 0.2),
        OIL_INLET: temperature(45, 0.2),
        THRUST: temperature(50 + 8 * load, 0.2),
        **{n: temperature(270 + 120 * load + rng.uniform(-8, 8), 1.5) for n in EXHAUSTS},
        **{n: temperature(52 + 8 * load + rng.uniform(-1.5, 1.5), 0.2) for n in BEARINGS},
    }
    return pd.DataFrame(columns, pd.date_range(at(0), periods=len(t), freq=f"{step}s", unit="us"))


@dataclass
class Nights:
    alerts: list[Alert]
    days: list[dict]  # of gold/vessel_days
    model: EngineModel | None

    @property
    def statuses(self):
        return [day["status"] for day in self.days]


def nights(log, kind="two_stroke", train_on=(), is_early=False, work=(), dismissed=False, **own):
    """Trains at the start of the days in `train_on`. `work` is days, each with a part or None."""
    profile, state, model = profile_of(kind=kind, **own), EngineState(), None
    readings = {name: log[name].to_numpy() for name in log}
    days = [
        (day, prepare_day(day, log.index.asi8, readings, profile, METHODS.window))
        for day in np.unique(log.index.floor("D").unique().date)
    ]
    windows = Windows.from_days((prepared for _, prepared in days), profile, METHODS.window)
    scorer, ended, ledger, open_alerts = Scorer(None, profile, METHODS), [], [], Counter()
    for number, (day, prepared) in enumerate(days):
        midnight, coverage, earlier = at(number).timestamp(), Coverage(), len(ended)
        context, first, last = windows.start.searchsorted(
            midnight + np.array([-CONTEXT_SECONDS, 0, 86_400])
        )
        if number in train_on:
            model = _trained(windows[:first], ended + state.watch.episodes, midnight, is_early)
            scorer = Scorer(model, profile, METHODS)
            state.switch_to(str(number))
        for part in (part for when, part in work if when == number):
            ended += (
                state.watch.renew(part, midnight, profile) if part else state.overhaul(midnight)
            )
        ended += scorer.score(state, windows[context:last], first - context, coverage).ended
        state = storage.load(EngineState, *storage.dump(state))
        open_alerts[day] = 0 if dismissed else len(ended[earlier:] + state.watch.episodes)
        scored = coverage.record(state.sensors(profile)) | {"model_id": state.model_id}
        ledger.append({"day": day} | _prepared(prepared.windows) | scored)
    episodes = sorted({*ended, *state.watch.episodes}, key=lambda episode: episode.raised_at)
    rows = status_rows(History(ENGINE, ledger, ledger, [], []), days[-1][0], (), [], open_alerts)
    return Nights([Alert(alert_row(episode, *ENGINE)) for episode in episodes], list(rows), model)


def _trained(windows, episodes, end, is_early):
    alerted = [Alerted(e.started_at, e.ended_at or np.inf, e.history) for e in episodes]
    healthy = without_faults(windows, alerted, end)
    return EngineModel(fit_monitor(healthy, end, PERSISTENCE, is_early))


def _prepared(windows):
    starts, hours = pd.DatetimeIndex(windows["window_start"], tz="UTC"), 1 / 6
    return {
        "output_hash": "some",
        "first_at": starts[0],
        "last_at": starts[-1] + METHODS.window,
        "known_hours": hours * (windows["state"] != "unknown").sum(),
        "running_hours": hours * np.isin(windows["state"], ["manoeuvring", "under_way"]).sum(),
        "coverage": hours * windows["coverage"].sum() / 24,
    }
