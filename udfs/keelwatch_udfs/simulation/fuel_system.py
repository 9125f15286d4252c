"""What the engine burns, as its pumps and meters see it."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from keelwatch_udfs.simulation.conditions import Conditions, Values
from keelwatch_udfs.simulation.engines import read_curve
from keelwatch_udfs.simulation.signals import HOUR, Array

RATED_FUEL_MJ_KG = 42.7
GAS_OIL_MJ_L = 36.0
CIRCULATION_L_PER_KWH = 0.45  # of rated power: about twice what the engine can burn


class Totaliser:
    def __init__(self, start: float, step_s: int) -> None:
        self._total = start
        self._step_h = step_s / HOUR

    def add(self, hourly: Array) -> Array:
        totals = self._total + cumulative_trapezoid(hourly, dx=self._step_h, initial=0)
        self._total = totals[-1]
        return totals


def fuel_system(now: Conditions) -> Values:
    duty, traits, fuel = now.duty, now.traits, now.fuel
    rated_kg_h = now.power_kw * read_curve(now.design.fuel_g_kwh, duty.load) / 1000
    heat_mj_h = rated_kg_h * RATED_FUEL_MJ_KG
    liquid_share = 1 - duty.on_gas * (1 - traits["liquid_share_on_gas"])
    burnt_l_h = 1000 * liquid_share * heat_mj_h / fuel.energy_mj_kg / fuel.density_kg_m3
    rated_kw = now.design.cylinder_kw * now.engine.cylinders
    # Where the return is metered too, the inlet meter sits inside the circulation.
    circulates = now.logs_any("fuel_return_lph")
    inlet_l_h = duty.running * CIRCULATION_L_PER_KWH * rated_kw if circulates else burnt_l_h
    metered_l_h = inlet_l_h * (1 + now.symptoms["fuel_meter_share"])
    hunt_k = 0.5 * now.hunting["heater"]
    meter_c = fuel.temperature_c + hunt_k
    # Thin gas oil slips past the supply pump.
    lost_bar = (
        traits["fuel_bar_per_load"] * duty.load * liquid_share
        + traits["fuel_bar_on_gas_oil"] * fuel.gas_oil_share
    )
    return (
        {
            "fuel_flow_lph": metered_l_h,
            "fuel_flow_kgh": metered_l_h * fuel.density_kg_m3 / 1000,
            "fuel_return_lph": inlet_l_h - burnt_l_h,
            "fuel_meter_temp_c": meter_c,
            "fuel_density_kgm3": fuel.density_kg_m3 - 0.6 * hunt_k,
            "fuel_inlet_temp_c": meter_c - 0.015 * (meter_c - now.ambient.intake_air_c),
            "fuel_inlet_press_bar": traits["fuel_bar"] - lost_bar,
        }
        | _indexes(now, liquid_share)
        | _gas(now, heat_mj_h * (1 - liquid_share), rated_kw)
    )


def _indexes(now: Conditions, liquid_share: Array) -> Values:
    if not now.logs_any("fuel_index_pct", "pump_index_pct"):
        return {}
    duty = now.duty
    # A pump meters volume per stroke, so the index follows torque and the fuel's energy per litre.
    weakness = GAS_OIL_MJ_L / (now.fuel.energy_mj_kg * now.fuel.density_kg_m3 / 1000)
    torque_share = duty.load / np.maximum(duty.speed, 0.1)
    index_pct = now.traits["full_index_pct"] * (0.08 * duty.running + 0.92 * torque_share)
    index_pct *= weakness * liquid_share
    return {
        "fuel_index_pct": index_pct,
        "pump_index_pct": index_pct * (1 + now.offsets["index_share"]),
    }


def _gas(now: Conditions, gas_mj_h: Array, rated_kw: float) -> Values:
    if not now.engine.burns_gas:
        return {}
    duty, traits = now.duty, now.traits
    supply_bar = traits["gas_bar"] * (2 if now.engine.is_two_stroke else 1)
    # The pilot injectors also fire on liquid fuel, to stay clean.
    pilot_kg_h = duty.running * rated_kw * (0.0006 + 0.0006 * duty.on_gas)
    return {
        "fuel_mode": np.rint(duty.on_gas),
        "gas_flow_kgh": gas_mj_h / traits["gas_mj_kg"],
        "gas_press_bar": duty.on_gas * supply_bar * (0.5 + 0.6 * duty.load),
        "pilot_fuel_flow_kgh": pilot_kg_h,
        "pilot_fuel_press_bar": duty.running * traits["pilot_bar"],
    }
