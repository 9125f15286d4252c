"""The kinds of ship in a mixed fleet: their engines, and what each may log."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from keelwatch_udfs.simulation.routes import FERRY_ROUTES
from keelwatch_udfs.simulation.sensors import SENSORS
from keelwatch_udfs.simulation.ship import Engine, EngineType, Ship

# Groups of sensors that are fitted together, each with the chance that a ship logs it.
Outfit = dict[str, float]

_ANY_ENGINE: Outfit = {
    "engine_speed_rpm exhaust_temp_c scav_air_press_bar": 1,
    "lube_oil_inlet_press_bar lube_oil_inlet_temp_c jacket_outlet_temp_c": 1,
    "jacket_inlet_temp_c": 0.7,
    "jacket_press_bar": 0.5,
    "fuel_inlet_press_bar fuel_inlet_temp_c": 0.8,
    "scav_air_temp_c": 0.7,
    "turbine_inlet_temp_c turbine_outlet_temp_c": 0.8,
    "turbo_speed_rpm": 0.7,
    "starting_air_press": 0.6,
}
_MAIN_ENGINE: Outfit = _ANY_ENGINE | {
    "power_kw": 0.7,
    "torque_knm": 0.4,
    "fuel_index_pct": 0.5,
    "intake_air_temp_c": 0.4,
    "lube_oil_outlet_temp_c": 0.3,
    "pmax_bar pcomp_bar": 0.5,
    "liner_temp_c": 0.4,
    "main_bearing_temp_c oil_mist_mgl": 0.8,
    "crankpin_bearing_temp_c": 0.3,
    "thrust_bearing_temp_c": 0.6,
    "turbo_oil_outlet_temp_c": 0.7,
    "air_filter_drop_mbar": 0.5,
    "back_press_mbar": 0.3,
    "air_cooler_air_outlet_temp_c air_cooler_water_inlet_temp_c": 0.6,
    "air_cooler_air_inlet_temp_c air_cooler_water_outlet_temp_c": 0.3,
    "air_cooler_drop_mbar": 0.5,
    "control_air_press": 0.4,
}
_TWO_STROKE: Outfit = _MAIN_ENGINE | {
    "fuel_flow_kgh": 1,
    "fuel_total_kg": 0.5,
    "piston_oil_temp_c cooling_water_temp_c": 0.9,
    "under_piston_temp_c": 0.8,
    "crosshead_bearing_temp_c": 0.4,
    "pump_index_pct": 0.2,
}
_FOUR_STROKE: Outfit = _MAIN_ENGINE | {
    "load_pct fuel_flow_lph": 1,
    "fuel_total_l": 0.4,
    "fuel_meter_temp_c fuel_density_kgm3": 0.3,
    "crankcase_press_mbar": 0.6,
}
_GENERATOR: Outfit = _ANY_ENGINE | {
    "power_kw": 1,
    "load_pct": 0.3,
    "fuel_flow_lph": 0.3,
    "main_bearing_temp_c": 0.3,
    "winding_temp": 0.8,
    "frequency": 0.5,
}
_GAS: Outfit = {
    "fuel_mode gas_flow_kgh gas_press_bar": 1,
    "pilot_fuel_flow_kgh": 0.7,
    "pilot_fuel_press_bar": 0.5,
    "knock_pct": 0.7,
}
_SPARSE: Outfit = {
    "engine_speed_rpm fuel_flow_lph exhaust_temp_c scav_air_press_bar": 1,
    "lube_oil_inlet_press_bar jacket_outlet_temp_c": 1,
    "lube_oil_inlet_temp_c": 0.5,
    "scav_air_temp_c": 0.5,
    "turbo_speed_rpm": 0.5,
    "starting_air_press": 0.5,
}
_SHIP: Outfit = {
    "ground_speed_kn": 1,
    "latitude_deg longitude_deg": 0.8,
    "water_speed_kn": 0.5,
    "sea_water_temp_c": 0.5,
    "engine_room_temp_c": 0.3,
    "stern_tube_temp": 0.5,
    "rudder_angle": 0.5,
}


def build(hull: Ship, kind: str, rng: np.random.Generator) -> Ship:
    """Fit a ship out as one of SHIP_KINDS."""
    return SHIP_KINDS[kind](replace(hull, kind=kind, sensors=_fit(rng, _SHIP)), rng)


def _slow_tanker(hull: Ship, rng: np.random.Generator) -> Ship:
    outfit = _TWO_STROKE | {"main_bearing_temp_c oil_mist_mgl": 1, "turbo_speed_rpm": 1}
    main = Engine(
        "ME1",
        "two_stroke",
        cylinders=int(rng.choice([6, 7])),
        sensors=_fit(rng, outfit),
        turbochargers=2,
        air_coolers=2,
        rated_rpm=72,
        cylinder_kw=rng.uniform(3000, 4200),
    )
    engines = (main, *_generators(rng, 3, "constant_speed", _GENERATOR))
    return replace(hull, engines=engines, sea_speeds=(45 / 72, 62 / 72))


def _ferry(hull: Ship, rng: np.random.Generator) -> Ship:
    has_constant_speed = rng.random() < 0.5
    outfit = _FOUR_STROKE | {"turbo_oil_outlet_temp_c": 1, "pitch_pct": float(has_constant_speed)}
    port = Engine(
        "ME1",
        "constant_speed" if has_constant_speed else "four_stroke",
        cylinders=int(rng.choice([12, 16])),
        sensors=_fit(rng, outfit | {"liner_temp_c": 0.2, "pmax_bar pcomp_bar": 0.25}),
        is_vee=True,
        turbochargers=2,
        air_coolers=int(rng.choice([1, 2])),
        rated_rpm=float(rng.choice([750, 900, 1000])),
        cylinder_kw=rng.uniform(200, 400),
    )
    return replace(hull, engines=_twins(port), route=str(rng.choice(list(FERRY_ROUTES))))


def _dual_fuel_ship(hull: Ship, rng: np.random.Generator) -> Ship:
    port = Engine(
        "ME1",
        "dual_fuel",
        cylinders=int(rng.choice([6, 8, 9])),
        sensors=_fit(rng, _FOUR_STROKE | _GAS | {"pitch_pct": 0.8}),
        rated_rpm=float(rng.choice([514, 600, 750])),
        cylinder_kw=rng.uniform(480, 950),
    )
    return replace(hull, engines=_twins(port))


def _bulk_carrier(hull: Ship, rng: np.random.Generator) -> Ship:
    cylinders, rpm = int(rng.choice([5, 6])), float(rng.integers(89, 128))
    main = Engine("ME1", "two_stroke", cylinders, _fit(rng, _SPARSE), rated_rpm=rpm)
    return replace(hull, engines=(main,), sensors=("ground_speed_kn",), logs_hourly=True)


def _coaster(hull: Ship, rng: np.random.Generator) -> Ship:
    outfit = _FOUR_STROKE | {"cooling_water_temp_c": 0.4, "fuel_return_lph": 0.3}
    cylinders, rpm = int(rng.choice([6, 8, 9])), float(rng.choice([600, 750, 1000]))
    main = Engine("ME1", "four_stroke", cylinders, _fit(rng, outfit), rated_rpm=rpm)
    return replace(hull, engines=(main,))


def _gas_carrier(hull: Ship, rng: np.random.Generator) -> Ship:
    turbochargers = int(rng.integers(1, 4))
    main = Engine(
        "ME1",
        "two_stroke_dual_fuel",
        cylinders=4 + turbochargers + int(rng.integers(2)),
        sensors=_fit(rng, _TWO_STROKE | _GAS),
        turbochargers=turbochargers,
        air_coolers=turbochargers,
        rated_rpm=float(rng.integers(74, 104)),
        cylinder_kw=rng.uniform(2000, 3200),
    )
    return replace(hull, engines=(main, *_generators(rng, 2, "dual_fuel", _GENERATOR | _GAS)))


def _generators(
    rng: np.random.Generator, count: int, profile: EngineType, outfit: Outfit
) -> list[Engine]:
    first = Engine(
        "DG1",
        profile,
        cylinders=int(rng.choice([5, 6, 7, 8])),
        sensors=_fit(rng, outfit),
        rated_rpm=float(rng.choice([720, 900])),
        cylinder_kw=rng.uniform(130, 220),
    )
    return [replace(first, engine_id=f"DG{n + 1}") for n in range(count)]


def _twins(port: Engine) -> tuple[Engine, Engine]:
    return port, replace(port, engine_id="ME2")


def _fit(rng: np.random.Generator, outfit: Outfit) -> tuple[str, ...]:
    groups = [group.split() for group, chance in outfit.items() if rng.random() < chance]
    return tuple(family for family in SENSORS if any(family in group for group in groups))


SHIP_KINDS: dict[str, Callable[[Ship, np.random.Generator], Ship]] = {
    "slow_tanker": _slow_tanker,
    "ferry": _ferry,
    "dual_fuel_ship": _dual_fuel_ship,
    "bulk_carrier": _bulk_carrier,
    "coaster": _coaster,
    "gas_carrier": _gas_carrier,
}
