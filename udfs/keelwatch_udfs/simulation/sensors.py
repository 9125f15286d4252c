"""Every kind of sensor that a simulated ship may log, by its family of channels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sensor:
    """`noise` and `wander` are typical standard deviations, in the sensor's unit."""

    unit: str | None
    decimals: int
    noise: float = 0.0
    correlation_s: float = 20.0
    wander: float = 0.0
    part_of: str | None = None
    swell_per_m: float = 0.0  # share of the value, per metre of wave height
    rests_at_zero: bool = False
    is_relative: bool = False  # noise and wander are shares of the value


def _temperature(noise: float, wander: float, part_of: str | None = None) -> Sensor:
    return Sensor("°C", 1, noise, 35, wander, part_of)


def _gauge(
    unit: str, decimals: int, noise: float, wander: float, part_of: str | None = None
) -> Sensor:
    return Sensor(unit, decimals, noise, 3, wander, part_of, rests_at_zero=True)


def _meter(
    unit: str, decimals: int, noise: float, wander: float, swell: float, part_of: str | None = None
) -> Sensor:
    return Sensor(unit, decimals, noise, 4, wander, part_of, swell, True, is_relative=True)


_SHAFT_SPEED = _meter("rpm", 1, 0.001, 0, swell=-0.002)
_BOOST = Sensor("bar", 2, 0.008, 10, 0.005, swell_per_m=0.002, rests_at_zero=True)

# Real exports hold tags that no profile has a channel for.
WITHOUT_CHANNEL = {
    "starting_air_press": _gauge("bar", 1, 0.03, 1.2),
    "control_air_press": _gauge("bar", 2, 0.02, 0.08),
    "winding_temp": _temperature(0.15, 0.4),
    "frequency": _gauge("Hz", 2, 0.04, 0.02),
    "stern_tube_temp": _temperature(0.1, 0.3),
    "rudder_angle": Sensor("deg", 1, 1.5, 30, 0.4),
}
SENSORS = WITHOUT_CHANNEL | {
    "engine_speed_rpm": _SHAFT_SPEED,
    "engine_speed_ecc_rpm": _SHAFT_SPEED,
    "load_pct": Sensor("%", 1, 0.3, 5, 0.15, swell_per_m=0.005, rests_at_zero=True),
    "power_kw": _meter("kW", 0, 0.005, 0.003, swell=0.005),
    "torque_knm": _meter("kNm", 1, 0.005, 0.003, swell=0.007),
    "pitch_pct": Sensor("%", 1, 0.1, 10, 0.1, rests_at_zero=True),
    "fuel_index_pct": Sensor("%", 1, 0.3, 5, 0.25, swell_per_m=0.006, rests_at_zero=True),
    "fuel_flow_lph": _meter("l/h", 1, 0.0045, 0.0017, swell=0.005),
    "fuel_flow_kgh": _meter("kg/h", 1, 0.0045, 0.0017, swell=0.005),
    "fuel_return_lph": _meter("l/h", 1, 0.0045, 0.0017, swell=0),
    "fuel_total_l": Sensor("l", 1),
    "fuel_total_kg": Sensor("kg", 0),
    "fuel_meter_temp_c": _temperature(0.2, 0.15),
    "fuel_density_kgm3": Sensor("kg/m³", 1, 0.15, 60, 0.2),
    "fuel_inlet_temp_c": _temperature(0.2, 0.15),
    "fuel_inlet_press_bar": _gauge("bar", 2, 0.04, 0.02),
    "scav_air_press_bar": _BOOST,
    "scav_air_press_ecc_bar": _BOOST,
    "scav_air_temp_c": _temperature(0.15, 0.25),
    "intake_air_temp_c": _temperature(0.25, 0.5),
    "jacket_inlet_temp_c": _temperature(0.12, 0.12),
    "jacket_outlet_temp_c": _temperature(0.12, 0.12),
    "jacket_press_bar": _gauge("bar", 2, 0.015, 0.02),
    "lube_oil_inlet_temp_c": _temperature(0.08, 0.1),
    "lube_oil_outlet_temp_c": _temperature(0.1, 0.15),
    "lube_oil_inlet_press_bar": _gauge("bar", 2, 0.015, 0.01),
    "exhaust_temp_c": _temperature(1.0, 0.6, "cylinder"),
    "piston_oil_temp_c": _temperature(0.1, 0.12, "cylinder"),
    "cooling_water_temp_c": _temperature(0.12, 0.12, "cylinder"),
    "pmax_bar": _gauge("bar", 1, 0.9, 0.5, "cylinder"),
    "pcomp_bar": _gauge("bar", 1, 0.4, 0.4, "cylinder"),
    "liner_temp_c": _temperature(0.7, 1.2, "cylinder"),
    "under_piston_temp_c": _temperature(0.3, 0.4, "cylinder"),
    "pump_index_pct": _gauge("%", 1, 0.3, 0.25, "cylinder"),
    "main_bearing_temp_c": _temperature(0.1, 0.2, "main_bearing"),
    "crankpin_bearing_temp_c": _temperature(0.25, 0.3, "crankpin_bearing"),
    "crosshead_bearing_temp_c": _temperature(0.2, 0.25, "crosshead_bearing"),
    "thrust_bearing_temp_c": _temperature(0.1, 0.2, "thrust_bearing"),
    "oil_mist_mgl": _gauge("mg/l", 3, 0.005, 0.006),
    "crankcase_press_mbar": Sensor("mbar", 2, 0.08, 5, 0.06),
    "turbine_inlet_temp_c": _temperature(0.8, 0.8, "turbocharger"),
    "turbine_outlet_temp_c": _temperature(0.6, 0.8, "turbocharger"),
    "turbo_oil_outlet_temp_c": _temperature(0.12, 0.15, "turbocharger"),
    "turbo_speed_rpm": _meter("rpm", 0, 0.002, 0.0015, 0.001, "turbocharger"),
    "air_filter_drop_mbar": _gauge("mbar", 1, 0.15, 0.15, "turbocharger"),
    "back_press_mbar": _gauge("mbar", 1, 0.4, 0.4, "turbocharger"),
    "air_cooler_air_inlet_temp_c": _temperature(0.4, 0.5, "air_cooler"),
    "air_cooler_air_outlet_temp_c": _temperature(0.15, 0.25, "air_cooler"),
    "air_cooler_water_inlet_temp_c": _temperature(0.1, 0.12, "air_cooler"),
    "air_cooler_water_outlet_temp_c": _temperature(0.12, 0.15, "air_cooler"),
    "air_cooler_drop_mbar": _gauge("mbar", 1, 0.25, 0.25, "air_cooler"),
    "fuel_mode": Sensor(None, 0),
    "gas_flow_kgh": _meter("kg/h", 1, 0.006, 0.003, swell=0.005),
    "gas_press_bar": _meter("bar", 2, 0.004, 0.003, swell=0),
    "pilot_fuel_flow_kgh": _meter("kg/h", 2, 0.02, 0.015, swell=0),
    "pilot_fuel_press_bar": _meter("bar", 0, 0.004, 0.002, swell=0),
    "knock_pct": _gauge("%", 1, 1.5, 0.8, "cylinder"),
    "ground_speed_kn": Sensor("kn", 1, 0.08, 20, rests_at_zero=True),
    "water_speed_kn": Sensor("kn", 1, 0.12, 20, 0.1, rests_at_zero=True),
    "latitude_deg": Sensor("deg", 5),
    "longitude_deg": Sensor("deg", 5),
    "sea_water_temp_c": _temperature(0.08, 0.15),
    "engine_room_temp_c": _temperature(0.2, 0.7),
}
GAS_TEMPERATURES = ("exhaust_temp_c", "turbine_inlet_temp_c", "turbine_outlet_temp_c")
