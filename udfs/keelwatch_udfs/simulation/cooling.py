"""Jacket water and lubricating oil, and the bearings that the oil cools."""

import numpy as np

from keelwatch_udfs.simulation.conditions import Conditions, Values
from keelwatch_udfs.simulation.engines import read_curve
from keelwatch_udfs.simulation.parts import BEARINGS
from keelwatch_udfs.simulation.signals import Array

_HEAT_AGAINST_MAIN_BEARING = dict(zip(BEARINGS, (1.0, 1.2, 0.8, 0.9), strict=True))


def jacket_water(now: Conditions) -> Values:
    duty, traits = now.duty, now.traits
    inlet_c = (
        now.design.jacket_inlet_c
        - traits["jacket_preheat_shortfall_k"] * (1 - now.warmth)
        + traits["jacket_k_per_sea_k"] * (now.ambient.sea_c - 20)
        + 0.25 * now.hunting["jacket"]
        + now.symptoms["jacket_inlet_k"]
    )
    own_k = now.offsets["jacket_k"] * (0.4 + duty.load)
    rise_k = duty.running * (3 + traits["jacket_rise_k"] * duty.load + own_k)
    targets = np.vstack([inlet_c, inlet_c + rise_k + now.symptoms["jacket_outlet_k"]])
    lagged = now.lags["jacket"].follow(targets)
    return {
        "jacket_inlet_temp_c": lagged[0],
        "jacket_outlet_temp_c": lagged[1:].mean(axis=0),
        "cooling_water_temp_c": lagged[1:],
        "jacket_press_bar": traits["jacket_bar"] * _pump_share(now),
    }


def oil(now: Conditions) -> Values:
    design, traits, symptoms = now.design, now.traits, now.symptoms
    running, load = now.duty.running, now.duty.load
    off_set_point_k = now.lags["lube"].follow(
        traits["lube_k_per_load"] * (load - 0.6)
        - traits["lube_standstill_k"] * (1 - running)
        + traits["lube_k_per_sea_k"] * (now.ambient.sea_c - 20)
        + traits["lube_k_per_cooler_k"] * now.cooler_excess_k
        + 0.2 * now.hunting["lube"]
    )
    lube_c = design.lube_c + off_set_point_k
    pistons_k = running * read_curve(design.piston_oil_k, load)
    own_k = running * now.offsets["piston_oil_k"] * (0.4 + load) + symptoms["piston_oil_k"]
    turbo_k = running * (read_curve(design.turbo_oil_k, load) + now.offsets["turbo_oil_k"] * load)
    turbo_k += symptoms["turbo_oil_k"]
    # Cold oil is thick, and the pressure rises with it.
    full_bar = design.lube_bar * (1 - traits["lube_share_per_k"] * off_set_point_k)
    lube_bar = (full_bar + symptoms["lube_bar"]) * (1 + symptoms["lube_share"]) * _pump_share(now)
    return {
        "lube_oil_inlet_temp_c": lube_c,
        "lube_oil_outlet_temp_c": lube_c + now.lags["oil_outlet"].follow(0.85 * pistons_k),
        "lube_oil_inlet_press_bar": lube_bar,
        "piston_oil_temp_c": lube_c + now.lags["piston_oil"].follow(pistons_k + own_k),
        "turbo_oil_outlet_temp_c": lube_c + now.lags["turbo_oil"].follow(turbo_k),
    }


def crankcase(now: Conditions, lube_c: Array) -> Values:
    duty, traits, symptoms = now.duty, now.traits, now.symptoms
    mist_mgl = traits["oil_mist_mgl"] * (0.3 + 0.3 * now.warmth + 0.5 * duty.load)
    values = {
        "oil_mist_mgl": mist_mgl + symptoms["oil_mist_mgl"],
        "crankcase_press_mbar": traits["crankcase_mbar"] * duty.load + symptoms["crankcase_mbar"],
    }
    for kind, heat in _HEAT_AGAINST_MAIN_BEARING.items():
        if now.logs_any(f"{kind}_temp_c"):
            by_load = 0.7 if kind == "thrust_bearing" else 0.3
            friction = (1 - by_load) * duty.speed**1.5 + by_load * duty.load
            rise_k = (heat * now.design.bearing_k + now.offsets[kind]) * friction
            rise_k += symptoms[kind] + duty.running * symptoms["all_bearings_k"]
            values[f"{kind}_temp_c"] = lube_c + now.lags[kind].follow(rise_k)
    return values


def _pump_share(now: Conditions) -> Array:
    """A two-stroke's electric pumps also run in port. A four-stroke drives its own."""
    if now.engine.is_two_stroke:
        return np.ones_like(now.duty.speed)
    driven = now.duty.running * np.minimum(0.55 + 0.5 * now.duty.speed, 1)
    return np.maximum(driven, now.traits["priming_share"])
