"""The ranges from which each engine's own physics is drawn, so that no two obey one constant."""

import numpy as np

from keelwatch_udfs.simulation.ship import Engine
from keelwatch_udfs.simulation.signals import DAY, MINUTE, Array

Ranges = dict[str, tuple[float, float]]

TRAITS: Ranges = {
    "exhaust_k_per_intake_k": (1.0, 2.2),
    "exhaust_k_per_scavenge_k": (0.9, 1.6),
    "boost_share_per_intake_k": (-0.0055, -0.0015),
    "boost_share_per_scavenge_k": (0.0002, 0.002),
    "cold_exhaust_k": (10, 35),
    "cylinder_wander_k": (0.8, 2.5),
    "cylinder_wander_s": (1.5 * DAY, 8 * DAY),
    "tail_weight": (0.03, 0.12),
    "hunting": (0.6, 1.6),
    "cooling_water_c": (27, 36),  # the central cooler's set point
    "central_cooler_k": (4, 8),
    "air_cooler_approach_k": (6, 15),
    "air_cooler_water_rise_k": (8, 18),
    "air_cooler_drop_mbar": (15, 35),
    "air_filter_drop_mbar": (6, 16),
    "back_press_mbar": (15, 32),
    "compressor_efficiency": (0.76, 0.86),
    "jacket_k_per_sea_k": (0.01, 0.08),
    "jacket_rise_k": (6, 11),
    "jacket_preheat_shortfall_k": (6, 18),
    "jacket_bar": (2.6, 4.2),
    "lube_k_per_sea_k": (0.02, 0.11),
    "lube_k_per_cooler_k": (0.2, 0.6),
    "lube_k_per_load": (0.5, 3.5),
    "lube_standstill_k": (5, 12),
    "lube_share_per_k": (0.004, 0.011),
    "priming_share": (0.08, 0.25),
    "fuel_bar": (7.4, 8.4),
    "fuel_bar_per_load": (0.2, 0.5),
    "fuel_bar_on_gas_oil": (0.2, 0.6),
    "full_index_pct": (82, 100),
    "compression": (33, 41),  # Pcomp over absolute scavenge pressure
    "firing_rise_bar": (25, 45),
    "liner_rise_k": (50, 100),
    "under_piston_rise_k": (8, 22),
    "oil_mist_mgl": (0.04, 0.16),
    "crankcase_mbar": (1, 4),
    "gas_exhaust_k": (35, 65),
    "gas_boost_share": (-0.26, -0.14),
    "gas_firing_share": (-0.2, 0.3),
    "gas_bar": (4, 7),
    "gas_mj_kg": (46, 50),
    "liquid_share_on_gas": (0.006, 0.016),
    "pilot_bar": (800, 1100),
    "knock_pct": (6, 18),
}
TIME_CONSTANTS_S: Ranges = {
    "boost": (10, 30),
    "exhaust": (30, 90),
    "turbine": (1 * MINUTE, 4 * MINUTE),
    "air_cooler": (1 * MINUTE, 3 * MINUTE),
    "under_piston": (1 * MINUTE, 4 * MINUTE),
    "liner": (2 * MINUTE, 6 * MINUTE),
    "piston_oil": (3 * MINUTE, 8 * MINUTE),
    "turbo_oil": (3 * MINUTE, 8 * MINUTE),
    "oil_outlet": (5 * MINUTE, 12 * MINUTE),
    "jacket": (5 * MINUTE, 15 * MINUTE),
    "main_bearing": (6 * MINUTE, 18 * MINUTE),
    "crankpin_bearing": (4 * MINUTE, 12 * MINUTE),
    "crosshead_bearing": (4 * MINUTE, 12 * MINUTE),
    "thrust_bearing": (6 * MINUTE, 18 * MINUTE),
    "winding": (20 * MINUTE, 40 * MINUTE),
    "lube": (20 * MINUTE, 60 * MINUTE),
    "block": (45 * MINUTE, 130 * MINUTE),
}
# How far apart healthy siblings lie: the kind of part, and the range of their span.
SPANS = {
    "exhaust_k": ("cylinder", 30, 60),
    "exhaust_slope_k": ("cylinder", 15, 50),
    "exhaust_bend_k": ("cylinder", 10, 40),
    "exhaust_on_gas_k": ("cylinder", 8, 25),
    "exhaust_per_intake_k": ("cylinder", 0.02, 0.15),
    "piston_oil_k": ("cylinder", 0.8, 2.5),
    "jacket_k": ("cylinder", 0.8, 2.5),
    "pcomp_share": ("cylinder", 0.01, 0.035),
    "firing_bar": ("cylinder", 2, 6),
    "liner_k": ("cylinder", 6, 22),
    "under_piston_k": ("cylinder", 2, 7),
    "index_share": ("cylinder", 0.02, 0.06),
    "knock_share": ("cylinder", 0.2, 0.7),
    "main_bearing": ("main_bearing", 2, 8),
    "crankpin_bearing": ("crankpin_bearing", 2, 7),
    "crosshead_bearing": ("crosshead_bearing", 2, 6),
    "thrust_bearing": ("thrust_bearing", 0, 0),
    "turbine_inlet_k": ("turbocharger", 3, 18),
    "turbine_drop_share": ("turbocharger", 0.01, 0.07),
    "turbo_speed_share": ("turbocharger", 0.004, 0.025),
    "turbo_oil_k": ("turbocharger", 1, 4),
    "filter_share": ("turbocharger", 0.05, 0.25),
    "cooler_k": ("air_cooler", 0.5, 3),
    "cooler_drop_share": ("air_cooler", 0.04, 0.2),
}


def draw_from(ranges: Ranges, rng: np.random.Generator) -> dict[str, float]:
    return {name: rng.uniform(low, high) for name, (low, high) in ranges.items()}


def draw_offsets(engine: Engine, rng: np.random.Generator) -> dict[str, Array]:
    """For each of SPANS, a column with one row per part and a mean of zero."""

    def spread_over(kind: str, low: float, high: float) -> Array:
        draws = rng.standard_normal((engine.count(kind), 1))
        if len(draws) < 2:
            return np.zeros_like(draws)
        return (draws - draws.mean()) / np.ptp(draws) * rng.uniform(low, high)

    return {name: spread_over(*span) for name, span in SPANS.items()}
