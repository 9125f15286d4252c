"""The true temperatures, pressures and flows of one engine, a day at a time."""

import numpy as np

from keelwatch_udfs.simulation.combustion import cylinders
from keelwatch_udfs.simulation.conditions import Conditions, Values
from keelwatch_udfs.simulation.cooling import crankcase, jacket_water, oil
from keelwatch_udfs.simulation.duty import Duty
from keelwatch_udfs.simulation.engines import draw_design
from keelwatch_udfs.simulation.environment import Ambient
from keelwatch_udfs.simulation.fuel import Fuel
from keelwatch_udfs.simulation.fuel_system import Totaliser, fuel_system
from keelwatch_udfs.simulation.gas_path import gas_path
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.signals import MINUTE, Array, Lag, Stream, Wander
from keelwatch_udfs.simulation.symptoms import symptoms_of
from keelwatch_udfs.simulation.traits import TIME_CONSTANTS_S, TRAITS, draw_from, draw_offsets

THERMOSTATS = ("jacket", "lube", "heater", "cooler")


class EngineRoom:
    def __init__(self, ship: Ship, engine: Engine, step_s: int) -> None:
        self._ship = ship
        self._engine = engine
        self._step_s = step_s
        rng = ship.generator_for(engine, Stream.ENGINE_BUILD)
        self._design = draw_design(engine, rng)
        self._traits = traits = draw_from(TRAITS, rng)
        self._offsets = draw_offsets(engine, rng)
        time_constants_s = draw_from(TIME_CONSTANTS_S, rng)
        self._lags = {part: Lag(lag_s, step_s) for part, lag_s in time_constants_s.items()}
        self._litres, self._kilograms = (Totaliser(n, step_s) for n in rng.uniform(1e4, 1e6, 2))
        rng, tails = ship.generator_for(engine, Stream.ENGINE_WANDER), traits["tail_weight"]
        self._cylinder_wander = Wander(rng, traits["cylinder_wander_s"], engine.cylinders, tails)
        self._hunting = Wander(rng, 40 * MINUTE, len(THERMOSTATS), tails)

    def next_day(self, epoch_s: Array, duty: Duty, ambient: Ambient, fuel: Fuel) -> Values:
        traits = self._traits
        hunting = traits["hunting"] * self._hunting.next_day(self._step_s)
        wander = self._cylinder_wander.next_day(self._step_s)
        now = Conditions(
            engine=self._engine,
            design=self._design,
            traits=traits,
            offsets=self._offsets,
            lags=self._lags,
            duty=duty,
            warmth=self._lags["block"].follow(duty.running),
            ambient=ambient,
            fuel=fuel,
            symptoms=symptoms_of(self._ship, self._engine, epoch_s, duty),
            cylinder_wander_k=traits["cylinder_wander_k"] * wander,
            hunting=dict(zip(THERMOSTATS, hunting, strict=True)),
        )
        values = _shaft(now) | gas_path(now) | jacket_water(now) | oil(now) | fuel_system(now)
        values |= cylinders(now, values) | crankcase(now, values["lube_oil_inlet_temp_c"])
        values["fuel_total_l"] = self._litres.add(values["fuel_flow_lph"])
        values["fuel_total_kg"] = self._kilograms.add(values["fuel_flow_kgh"])
        return values | _auxiliaries(now)


def _shaft(now: Conditions) -> Values:
    rpm = now.design.rated_rpm * now.duty.speed
    return {
        "engine_speed_rpm": rpm,
        "engine_speed_ecc_rpm": rpm,
        "load_pct": 100 * now.duty.load,
        "pitch_pct": 100 * now.duty.pitch,
        "power_kw": now.power_kw,
        "torque_knm": now.power_kw / np.maximum(rpm * 2 * np.pi / MINUTE, 0.1),
    }


def _auxiliaries(now: Conditions) -> Values:
    duty = now.duty
    values = {
        "starting_air_press": np.full_like(duty.load, 27),
        "control_air_press": np.full_like(duty.load, 7),
    }
    if now.engine.is_generator:
        heating_k = now.lags["winding"].follow(15 * duty.running + 70 * duty.load**2)
        values["winding_temp"] = now.ambient.intake_air_c + heating_k
        values["frequency"] = 60 * duty.speed
    return values
