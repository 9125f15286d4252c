"""What real faults do to the engine, before its lags and its sensors.

A fault's `size` fixes one symptom. The others follow in proportions that are the engine's own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.simulation.duty import Duty
from keelwatch_udfs.simulation.faults import KINDS
from keelwatch_udfs.simulation.parts import BEARINGS, Part
from keelwatch_udfs.simulation.ship import Engine, Ship
from keelwatch_udfs.simulation.signals import MINUTE, Array, Stream

FULL_EFFECT_LOAD = 0.25

# The kind of part that a symptom has one row for. Any other symptom is the whole engine's.
_ROWS = {
    **dict.fromkeys(["exhaust_k", "piston_oil_k", "jacket_outlet_k", "liner_k"], "cylinder"),
    **dict.fromkeys(["pcomp_bar", "pmax_bar", "misfiring_share", "under_piston_k"], "cylinder"),
    **dict.fromkeys(["turbine_inlet_k", "turbine_drop_share", "turbo_oil_k"], "turbocharger"),
    **dict.fromkeys(["turbo_speed_share", "filter_drop_share"], "turbocharger"),
    **dict.fromkeys(["cooler_air_k", "cooler_drop_share"], "air_cooler"),
    **{bearing: bearing for bearing in BEARINGS},
}


class Symptoms(dict[str, Array]):
    """Departures from health by name; zero where there is none."""

    def __init__(self, engine: Engine, steps: int) -> None:
        self._engine = engine
        self._steps = steps

    def __missing__(self, name: str) -> Array:
        rows = (self._engine.count(_ROWS[name]),) if name in _ROWS else ()
        return self.setdefault(name, np.zeros((*rows, self._steps)))


@dataclass(frozen=True)
class _Case:
    """One fault on one engine."""

    size: Array
    part: Part | None
    own: Array  # a column: 1 for the faulty part, 0 for its siblings
    draw: Callable[[float, float], float]  # gives the same proportions every day
    epoch_s: Array

    def on_part(self, low: float = 1, high: float = 1) -> Array:
        return self.own * self.size * self.draw(low, high)

    def on_all(self, low: float = 1, high: float = 1) -> Array:
        return self.size * self.draw(low, high)

    def shared_by_others(self, low: float, high: float) -> Array:
        return (1 - self.own) / (len(self.own) - 1) * self.on_all(low, high)


def symptoms_of(ship: Ship, engine: Engine, epoch_s: Array, duty: Duty) -> Symptoms:
    symptoms = Symptoms(engine, len(epoch_s))
    # A fault in combustion or cooling cannot show on a stopped engine.
    working = np.minimum(duty.load / FULL_EFFECT_LOAD, 1)
    for fault in ship.faults:
        if fault.engine_id != engine.engine_id or fault.tag is not None:
            continue
        acts = 1 if KINDS[fault.kind].system in ("lube", "fuel") else working
        part = engine.part_with(fault)
        own = np.array([[float(p == part)] for p in engine.parts(part.kind)] if part else [[1.0]])
        rng = ship.generator_for(engine, Stream.FAULT_PATTERN, list(KINDS).index(fault.kind))
        case = _Case(fault.size * fault.progress(epoch_s) * acts, part, own, rng.uniform, epoch_s)
        for name, change in _pattern(fault.kind, case).items():
            symptoms[name] += change
    return symptoms


def _pattern(kind: str, case: _Case) -> dict[str, Array]:
    match KINDS[kind].system:
        case "cylinder":
            return _cylinder_pattern(kind, case)
        case "air":
            return _air_pattern(kind, case)
        case "bearing":
            return _hot_bearing(case)
    return {
        "jacket_cooling_weak": {"jacket_inlet_k": case.size},
        "jacket_cooling_strong": {"jacket_inlet_k": case.size},
        "lube_oil_filter_clogged": {"lube_bar": case.size},
        "oil_pressure_loss": {
            "lube_share": case.size / 100,
            "all_bearings_k": -case.on_all(0.02, 0.1),
        },
        "fuel_meter_drift": {"fuel_meter_share": case.size / 100},
    }[kind]


def _cylinder_pattern(kind: str, case: _Case) -> dict[str, Array]:
    match kind:
        case "injector_blocked":
            # The governor makes up the lost power on the other cylinders.
            return {
                "exhaust_k": case.on_part() - case.shared_by_others(0.2, 0.7),
                "pmax_bar": case.on_part(0.06, 0.16),
            }
        case "dead_cylinder":
            return {
                "exhaust_k": case.on_part() - case.shared_by_others(0.3, 0.7),
                "misfiring_share": case.own * np.minimum(case.size / -150, 1),
                "piston_oil_k": case.on_part(0.012, 0.026),
                "jacket_outlet_k": case.on_part(0.01, 0.024),
                "liner_k": case.on_part(0.1, 0.2),
            }
        case "exhaust_valve_leak":
            lost_bar = case.own * np.interp(case.size, (0, 15, 60, 240), (0, 4, 12, 44))
            lost_bar *= case.draw(0.85, 1.15)
            return {
                "exhaust_k": case.on_part(),
                "pcomp_bar": -lost_bar,
                "pmax_bar": -lost_bar * case.draw(0.6, 1.1),
            }
        case "injector_dribbling":
            return {"exhaust_k": case.on_part(), "pmax_bar": case.on_part(-0.05, 0.01)}
        case "ring_blow_by":
            lost_bar = case.on_part(0.05, 0.2)
            return {
                "exhaust_k": case.on_part(),
                "piston_oil_k": case.on_part(0.13, 0.28),
                "jacket_outlet_k": case.on_part(0.04, 0.16),
                "under_piston_k": case.on_part(0.15, 0.5),
                "pcomp_bar": -lost_bar,
                "pmax_bar": -lost_bar,
                "crankcase_mbar": case.on_all(0.01, 0.05),
            }
        case "worn_rings":
            return {
                "pcomp_bar": case.on_part(),
                "pmax_bar": case.on_part(0.6, 1.1),
                "exhaust_k": -case.on_part(1, 2.5),
                "under_piston_k": -case.on_part(0.1, 0.6),
            }
        case "late_injection":
            return {"pmax_bar": case.on_part(), "exhaust_k": -case.on_part(0.4, 1.6)}
        case "liner_scuffing":
            # The rings turn in their grooves, and the hot spot passes the sensor now and then.
            periods_s = (case.draw(15, 40) * MINUTE, case.draw(50, 140) * MINUTE)
            swing = sum(np.sin(2 * np.pi * case.epoch_s / period_s) for period_s in periods_s)
            return {
                "liner_k": case.on_part() * (1 + case.draw(0.1, 0.25) * swing),
                "jacket_outlet_k": case.on_part(0.01, 0.04),
            }
        case "scavenge_fire":
            return {
                "under_piston_k": case.on_part(),
                "exhaust_k": case.on_part(0.25, 0.6),
                "piston_oil_k": case.on_part(0.01, 0.04),
            }
    raise KeyError(kind)


def _air_pattern(kind: str, case: _Case) -> dict[str, Array]:
    match kind:
        case "air_cooler_fouling":
            return {"cooler_air_k": case.on_part()}
        case "air_cooler_air_side":
            return {
                "cooler_drop_share": case.on_part() / 100,
                "cooler_air_k": case.on_part(0.005, 0.03),
                "boost_share": -case.on_all(0.004, 0.012) / 100,
            }
        case "turbocharger_fouling":
            hotter_k = np.interp(-case.size, (0, 5, 15, 50), (0, 15, 40, 127.5))
            hotter_k *= case.draw(0.8, 1.2)
            return {
                "boost_share": case.size / 100,
                "exhaust_k": hotter_k,
                "turbine_inlet_k": (case.own - case.own.mean()) * hotter_k * case.draw(0.2, 0.5),
                "turbine_drop_share": case.on_part(0.7, 1.4) / 100,
                # The speed follows the boost; the fouled rotor lags its twin.
                "turbo_speed_share": (case.own - case.own.mean()) * case.on_all(0.3, 0.7) / 100,
            }
        case "air_filter_clogged":
            return {
                "boost_share": case.size / 100,
                "exhaust_k": -case.on_all(0.2, 0.9),
                "filter_drop_share": -case.on_part(0.2, 0.4),
            }
        case "turbocharger_bearing":
            return {"turbo_oil_k": case.on_part(), "turbo_speed_share": -case.on_part(0, 0.0008)}
        case "turbocharger_surging":
            return {}  # faster than the physics steps, so the instruments add it
    raise KeyError(kind)


def _hot_bearing(case: _Case) -> dict[str, Array]:
    beside = np.abs(np.arange(len(case.own))[:, None] - case.own.argmax()) == 1
    misting_k = np.maximum(case.size - case.draw(14, 20), 0)
    kind = case.part.kind if case.part else "main_bearing"
    return {
        kind: case.on_part() + beside * case.on_all(0.02, 0.12),
        "oil_mist_mgl": misting_k * case.draw(0.06, 0.16),
        "crankcase_mbar": misting_k * case.draw(0.01, 0.06),
    }
