"""Air and exhaust: from the filters, through coolers and cylinders, to the turbines."""

import numpy as np

from keelwatch_udfs.simulation.conditions import Conditions, Values
from keelwatch_udfs.simulation.engines import read_curve
from keelwatch_udfs.simulation.ship import Engine
from keelwatch_udfs.simulation.signals import Array

KELVIN = 273
COMPRESSION_EXPONENT = 0.286
UNFIRED_EXHAUST_C = 70


def gas_path(now: Conditions) -> Values:
    warm_scavenge_k = now.cooler_excess_k + now.symptoms["cooler_air_k"].mean(axis=0)
    boost = _boost(now, warm_scavenge_k)
    exhaust_c = _exhausts(now, warm_scavenge_k)
    air_flow = boost / now.design.boost_bar[-2]  # as a share of that at full load
    return (
        {
            "intake_air_temp_c": now.ambient.intake_air_c,
            "scav_air_press_bar": boost,
            "scav_air_press_ecc_bar": boost,
            "exhaust_temp_c": exhaust_c,
        }
        | _turbines(now, exhaust_c)
        | _rotors(now, boost, air_flow)
        | _air_coolers(now, boost, air_flow)
    )


def _boost(now: Conditions, warm_scavenge_k: Array) -> Array:
    duty, traits = now.duty, now.traits
    share = (
        1
        + traits["boost_share_per_intake_k"] * now.warm_air_k
        + traits["boost_share_per_scavenge_k"] * warm_scavenge_k
    ) * (1 + traits["gas_boost_share"] * duty.on_gas)
    healthy = duty.running * read_curve(now.design.boost_bar, duty.load) * share
    return np.maximum(now.lags["boost"].follow(healthy * (1 + now.symptoms["boost_share"])), 0)


def _exhausts(now: Conditions, warm_scavenge_k: Array) -> Array:
    duty, traits, offsets = now.duty, now.traits, now.offsets
    common_c = (
        read_curve(now.design.exhaust_c, duty.load)
        + traits["exhaust_k_per_scavenge_k"] * warm_scavenge_k
        - traits["cold_exhaust_k"] * (1 - now.warmth)
    )
    off_cruise = duty.load - 0.6
    firing_c = (
        common_c
        + (traits["exhaust_k_per_intake_k"] + offsets["exhaust_per_intake_k"]) * now.warm_air_k
        + offsets["exhaust_k"]
        + off_cruise * (offsets["exhaust_slope_k"] + offsets["exhaust_bend_k"] * off_cruise)
        + now.cylinder_wander_k
        + now.symptoms["exhaust_k"]
    )
    if now.engine.burns_gas:
        firing_c += duty.on_gas * (traits["gas_exhaust_k"] + offsets["exhaust_on_gas_k"])
    stopped_c = now.ambient.intake_air_c + 15 + 90 * now.warmth
    firing_c = np.maximum(firing_c, UNFIRED_EXHAUST_C)
    return now.lags["exhaust"].follow(stopped_c + duty.running * (firing_c - stopped_c))


def _turbines(now: Conditions, exhaust_c: Array) -> Values:
    design, running, load = now.design, now.duty.running, now.duty.load
    nominal_inlet_c = read_curve(design.turbine_inlet_c, load)
    above_exhaust_k = nominal_inlet_c - read_curve(design.exhaust_c, load)
    inlet_c = (
        _mixed_gas_c(now.engine, exhaust_c)
        + running * (above_exhaust_k + now.offsets["turbine_inlet_k"])
        + now.symptoms["turbine_inlet_k"]
    )
    # Expansion takes a fixed share of the absolute temperature.
    nominal_drop_k = nominal_inlet_c - read_curve(design.turbine_outlet_c, load)
    drop_k = running * nominal_drop_k * (inlet_c + KELVIN) / (nominal_inlet_c + KELVIN)
    drop_k *= 1 + now.offsets["turbine_drop_share"] + now.symptoms["turbine_drop_share"]
    inlet_c, outlet_c = now.lags["turbine"].follow(np.stack([inlet_c, inlet_c - drop_k]))
    return {"turbine_inlet_temp_c": inlet_c, "turbine_outlet_temp_c": outlet_c}


def _mixed_gas_c(engine: Engine, exhaust_c: Array) -> Array:
    """A turbine sees its cylinders' gas, faults and all. A two-stroke's share one receiver."""
    groups = np.array_split(exhaust_c, engine.turbochargers)
    nearest_c = np.stack([group.mean(axis=0) for group in groups])
    return (nearest_c + exhaust_c.mean(axis=0)) / 2 if engine.is_two_stroke else nearest_c


def _rotors(now: Conditions, boost: Array, air_flow: Array) -> Values:
    if not now.logs_any("turbo_speed_rpm", "air_filter_drop_mbar", "back_press_mbar"):
        return {}
    offsets, symptoms = now.offsets, now.symptoms
    # The compressor's work goes with the square of its speed.
    work = _heating_k(boost, now.ambient.intake_air_c) / _heating_k(now.design.boost_bar[-2], 25)
    speed_share = 1 + offsets["turbo_speed_share"] + symptoms["turbo_speed_share"]
    filter_share = (1 + offsets["filter_share"]) * (1 + symptoms["filter_drop_share"])
    back_share = 1 + offsets["turbine_drop_share"]
    return {
        "turbo_speed_rpm": now.design.turbo_rpm * np.sqrt(work) * speed_share,
        "air_filter_drop_mbar": now.traits["air_filter_drop_mbar"] * air_flow * filter_share,
        "back_press_mbar": now.traits["back_press_mbar"] * air_flow * back_share,
    }


def _air_coolers(now: Conditions, boost: Array, air_flow: Array) -> Values:
    wanted = ("air_cooler", "scav_air_temp", "under_piston")
    if not any(family.startswith(wanted) for family in now.engine.sensors):
        return {}
    traits, own_k, intake_c = now.traits, now.offsets["cooler_k"], now.ambient.intake_air_c
    water_c = traits["cooling_water_c"] + now.cooler_excess_k + 0.3 * now.hunting["cooler"]
    approach_k = now.duty.running * (2 + own_k) + traits["air_cooler_approach_k"] * air_flow
    targets = np.broadcast_arrays(
        intake_c + _heating_k(boost, intake_c) / traits["compressor_efficiency"] + own_k,
        water_c + approach_k + now.symptoms["cooler_air_k"],
        water_c,
        water_c + (traits["air_cooler_water_rise_k"] - own_k) * air_flow,
    )
    air_in_c, air_out_c, water_in_c, water_out_c = now.lags["air_cooler"].follow(np.stack(targets))
    drop_share = (1 + now.offsets["cooler_drop_share"]) * (1 + now.symptoms["cooler_drop_share"])
    return {
        "air_cooler_air_inlet_temp_c": air_in_c,
        "air_cooler_air_outlet_temp_c": air_out_c,
        "air_cooler_water_inlet_temp_c": water_in_c,
        "air_cooler_water_outlet_temp_c": water_out_c,
        "air_cooler_drop_mbar": traits["air_cooler_drop_mbar"] * air_flow**0.7 * drop_share,
        "scav_air_temp_c": air_out_c.mean(axis=0) + 1.5,
    }


def _heating_k(boost_bar: Array | float, intake_c: Array | float) -> Array:
    """Of air compressed without loss."""
    return (intake_c + KELVIN) * (np.power(1 + boost_bar, COMPRESSION_EXPONENT) - 1)
