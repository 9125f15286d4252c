"""Inside the cylinders: pressures, liners, the space under the pistons, and knock."""

import numpy as np

from keelwatch_udfs.simulation.conditions import Conditions, Values


def cylinders(now: Conditions, around: Values) -> Values:
    """`around` holds the air and the water that the cylinders work with."""
    duty, traits, offsets, symptoms = now.duty, now.traits, now.offsets, now.symptoms
    values = {}
    if now.logs_any("pcomp_bar", "pmax_bar"):
        compression = traits["compression"] * (1 + offsets["pcomp_share"])
        pcomp_bar = duty.running * compression * (1 + around["scav_air_press_bar"])
        firing_bar = (
            duty.running
            * (traits["firing_rise_bar"] + offsets["firing_bar"])
            * np.minimum(0.5 + duty.load, 1.1)
            * (1 + traits["gas_firing_share"] * duty.on_gas)
            * (1 - symptoms["misfiring_share"])
        )
        values["pcomp_bar"] = pcomp_bar + symptoms["pcomp_bar"]
        values["pmax_bar"] = pcomp_bar + firing_bar + symptoms["pmax_bar"]
    if now.logs_any("liner_temp_c"):
        rise_k = duty.running * (traits["liner_rise_k"] + offsets["liner_k"]) * (0.3 + duty.load)
        rise_k = now.lags["liner"].follow(rise_k + symptoms["liner_k"])
        values["liner_temp_c"] = around["jacket_inlet_temp_c"] + rise_k
    if now.logs_any("under_piston_temp_c"):
        rise_k = (traits["under_piston_rise_k"] + offsets["under_piston_k"]) * (0.5 + duty.load)
        rise_k = now.lags["under_piston"].follow(now.warmth * rise_k + symptoms["under_piston_k"])
        values["under_piston_temp_c"] = around["scav_air_temp_c"] + rise_k
    if now.logs_any("knock_pct"):
        knock_pct = traits["knock_pct"] * (1 + offsets["knock_share"]) * (0.4 + duty.load)
        values["knock_pct"] = duty.on_gas * knock_pct * (1 + 0.01 * now.warm_air_k)
    return values
