"""Which sensors can show each fault. This follows from the physics, not from any detector."""

from keelwatch_udfs.simulation.parts import BEARINGS, Part
from keelwatch_udfs.simulation.sensors import SENSORS
from keelwatch_udfs.simulation.ship import Engine, Ship

_JACKET = ("jacket_inlet_temp_c", "jacket_outlet_temp_c", "cooling_water_temp_c")
# Sensors that follow the load, with the sizes of their drift.
DRIFTS = {
    "exhaust_temp_c": (15, 50),
    "piston_oil_temp_c": (3, 8),
    "cooling_water_temp_c": (3, 8),
    "turbine_inlet_temp_c": (15, 50),
    "turbine_outlet_temp_c": (15, 50),
    "scav_air_press_bar": (0.1, 0.3),
    "turbo_oil_outlet_temp_c": (3, 8),
}
# Any one of these is enough.
SHOWN_BY: dict[str, tuple[str, ...]] = {
    "injector_blocked": ("exhaust_temp_c",),
    "exhaust_valve_leak": ("exhaust_temp_c", "pcomp_bar"),
    "injector_dribbling": ("exhaust_temp_c",),
    "ring_blow_by": ("exhaust_temp_c",),
    "air_cooler_fouling": ("scav_air_temp_c", "air_cooler_air_outlet_temp_c"),
    "turbocharger_fouling": ("scav_air_press_bar", "turbo_speed_rpm"),
    "air_filter_clogged": ("air_filter_drop_mbar",),
    "jacket_cooling_weak": _JACKET,
    "jacket_cooling_strong": _JACKET,
    "lube_oil_filter_clogged": ("lube_oil_inlet_press_bar",),
    "pump_cavitation": ("fuel_inlet_press_bar", "lube_oil_inlet_press_bar"),
    "sensor_drift": tuple(DRIFTS),
    "sensor_stuck": tuple(DRIFTS),
    "worn_rings": ("pcomp_bar",),
    "late_injection": ("pmax_bar",),
    "liner_scuffing": ("liner_temp_c",),
    "dead_cylinder": ("exhaust_temp_c", "pmax_bar"),
    "scavenge_fire": ("under_piston_temp_c",),
    "bearing_overheating": tuple(f"{bearing}_temp_c" for bearing in BEARINGS),
    "turbocharger_surging": ("turbo_speed_rpm", "scav_air_press_bar"),
    "turbocharger_bearing": ("turbo_oil_outlet_temp_c",),
    "air_cooler_air_side": ("air_cooler_drop_mbar",),
    "fuel_meter_drift": ("fuel_flow_lph", "fuel_flow_kgh"),
    "oil_pressure_loss": ("lube_oil_inlet_press_bar",),
}
ALSO_NEEDS = {"fuel_meter_drift": "power_kw"}
# These widen the spread from second to second.
HIDDEN_IN_AN_HOURLY_LOG = ("pump_cavitation", "turbocharger_surging")
# The liquid fuel meter is all but idle on gas.
HIDDEN_ON_DUAL_FUEL = ("fuel_meter_drift",)


def can_show(ship: Ship, engine: Engine, kind: str, part: Part | None) -> bool:
    """A fault on one of several parts needs a sensor of that part, or it could not be named."""
    if ship.logs_hourly and kind in HIDDEN_IN_AN_HOURLY_LOG:
        return False
    if engine.burns_gas and kind in HIDDEN_ON_DUAL_FUEL:
        return False
    if kind in ALSO_NEEDS and ALSO_NEEDS[kind] not in engine.sensors:
        return False
    logged = [family for family in SHOWN_BY[kind] if family in engine.sensors]
    if part and part.label:
        return any(SENSORS[family].part_of == part.kind for family in logged)
    return bool(logged)
