"""What is asked of an engine: when it runs, how fast, under what load and on which fuel."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.simulation.generators import Switchboard
from keelwatch_udfs.simulation.orders import DEAD_SLOW
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, MINUTE, Array, Lag, Stream, Wander
from keelwatch_udfs.simulation.voyage import Track

LEAST_LOAD_ON_GAS = 0.21
CHANGE_OF_MODE_S = 30


@dataclass(frozen=True)
class Duty:
    """Shares, from 0 to about 1."""

    running: Array
    speed: Array
    load: Array
    pitch: Array
    on_gas: Array


class Governor:
    def __init__(self, ship: Ship, engine: Engine, switchboard: Switchboard, step_s: int) -> None:
        self._engine = engine
        self._switchboard = switchboard
        self._step_s = step_s
        rng = ship.generator_for(engine, Stream.GOVERNOR)
        self._idle_load = rng.uniform(0.07, 0.12) if engine.has_constant_speed else 0.04
        self._idle_speed = rng.uniform(0.4, 0.55)
        self._droop = rng.choice([0, 0.02, 0.04])
        self._share_of_work = rng.uniform(0.97, 1.03)
        self._gusts = Wander(rng, 40 * MINUTE, channels=1, tail_weight=rng.uniform(0.03, 0.12))
        modes_rng = ship.generator_for(engine, Stream.FUEL_MODE)
        self._changes_s = _changes_of_mode(modes_rng, ship.days * DAY if engine.burns_gas else 0)
        self._gas_valve = Lag(CHANGE_OF_MODE_S, step_s)

    def next_day(self, track: Track) -> Duty:
        (gusts,) = self._gusts.next_day(self._step_s)
        drive = self._alternator if self._engine.is_generator else self._propeller
        running, speed, load = drive(track, gusts)
        wants_gas = self._changes_s.searchsorted(track.elapsed_s) % 2
        on_gas = self._gas_valve.follow(1.0 * wants_gas * (load > LEAST_LOAD_ON_GAS))
        return Duty(running, speed, load, running * track.speed_order, on_gas.round(4))

    def _alternator(self, track: Track, gusts: Array) -> tuple[Array, Array, Array]:
        engine_id = self._engine.engine_id
        running = self._switchboard.running(engine_id, track.elapsed_s)
        load = self._switchboard.load(engine_id, track.elapsed_s) * (1 + 0.03 * gusts)
        load = running * np.clip(load * self._share_of_work, 0.02, 1.05)
        return running, running * (1 + self._droop * (0.6 - load)), load

    def _propeller(self, track: Track, gusts: Array) -> tuple[Array, Array, Array]:
        order = track.speed_order
        # Gusts and rudder move the load.
        effort = track.heavy_running * (1 + 0.003 * (1 + track.wave_height_m) * gusts)
        load = np.minimum(order**3 * effort * self._share_of_work, 1.05)
        if self._engine.is_two_stroke:
            return np.minimum(order / DEAD_SLOW, 1), order, load
        running = np.rint(track.engine_ready)
        speed = 1.0 if self._engine.has_constant_speed else np.maximum(order, self._idle_speed)
        return running, running * speed, running * (self._idle_load + (1 - self._idle_load) * load)


def _changes_of_mode(rng: np.random.Generator, until_s: int) -> Array:
    """To gas and back in turn: days on gas, then a trip or a spell on liquid fuel."""
    changes_s, now_s = [], 0.0
    while now_s < until_s:
        to_gas_s = now_s + np.exp(rng.uniform(np.log(2 * HOUR), np.log(3 * DAY)))
        now_s = to_gas_s + rng.uniform(8 * HOUR, 4 * DAY)
        changes_s += [to_gas_s, now_s]
    return np.array(changes_s)
