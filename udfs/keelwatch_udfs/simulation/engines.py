"""Load curves of two- and four-strokes, and how one engine departs from them.

The figures are estimates for simulation, not a maker's.
"""

from dataclasses import dataclass, replace

import numpy as np

from keelwatch_udfs.simulation.ship import Engine
from keelwatch_udfs.simulation.signals import Array

LOADS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.1)
REFERENCE_INTAKE_C = 25.0

Curve = tuple[float, ...]  # one value for each of LOADS


@dataclass(frozen=True)
class Design:
    rated_rpm: float
    cylinder_kw: float
    turbo_rpm: float
    fuel_g_kwh: Curve
    boost_bar: Curve
    exhaust_c: Curve
    turbine_inlet_c: Curve
    turbine_outlet_c: Curve
    piston_oil_k: Curve  # above the oil inlet
    turbo_oil_k: Curve
    jacket_inlet_c: float
    lube_c: float
    lube_bar: float
    bearing_k: float  # above the oil inlet, at full speed and load


TWO_STROKE = Design(
    rated_rpm=127,
    cylinder_kw=1580,
    turbo_rpm=14_000,
    fuel_g_kwh=(200, 177, 170, 168, 171, 174),
    boost_bar=(0.03, 0.35, 1.05, 1.85, 2.6, 2.9),
    exhaust_c=(150, 260, 300, 315, 360, 385),
    turbine_inlet_c=(160, 300, 345, 365, 415, 442),
    turbine_outlet_c=(150, 255, 260, 238, 250, 262),
    piston_oil_k=(1, 5, 8, 11, 14, 15.2),
    turbo_oil_k=(0, 7, 15, 23, 31, 34),
    jacket_inlet_c=73,
    lube_c=45,
    lube_bar=2.5,
    bearing_k=11,
)
FOUR_STROKE = Design(
    rated_rpm=750,
    cylinder_kw=500,
    turbo_rpm=29_000,
    fuel_g_kwh=(260, 208, 191, 184, 183, 185),
    boost_bar=(0.05, 0.42, 1.19, 2.29, 3.24, 3.55),
    exhaust_c=(220, 335, 375, 370, 405, 425),
    turbine_inlet_c=(250, 410, 470, 465, 515, 540),
    turbine_outlet_c=(235, 355, 353, 307, 322, 335),
    piston_oil_k=(3, 6, 9, 12, 15, 16.2),
    turbo_oil_k=(1, 7, 14, 21, 28, 31),
    jacket_inlet_c=81,
    lube_c=65,
    lube_bar=4.5,
    bearing_k=20,
)


def read_curve(curve: Curve, load: Array) -> Array:
    return np.interp(load, LOADS, curve)


def draw_design(engine: Engine, rng: np.random.Generator) -> Design:
    usual = TWO_STROKE if engine.is_two_stroke else FOUR_STROKE
    # The gas temperatures share one shift, or the turbine could gain heat from nowhere.
    tilt_k = rng.uniform(-25, 25) * (np.array(LOADS) - 0.6)
    gas_k = rng.uniform(-25, 20) + tilt_k + rng.uniform(-7, 7, len(LOADS))

    def scaled(curve: Curve, low: float, high: float, unevenness: float = 0.04) -> Curve:
        bumps = 1 + rng.uniform(-unevenness, unevenness, len(LOADS))
        return tuple(np.multiply(curve, rng.uniform(low, high)) * bumps)

    return replace(
        usual,
        rated_rpm=engine.rated_rpm or round(usual.rated_rpm * rng.uniform(0.94, 1.04)),
        cylinder_kw=engine.cylinder_kw or usual.cylinder_kw * rng.uniform(0.8, 1.2),
        turbo_rpm=usual.turbo_rpm * rng.uniform(0.75, 1.3),
        fuel_g_kwh=scaled(usual.fuel_g_kwh, 0.97, 1.06, unevenness=0.01),
        boost_bar=scaled(usual.boost_bar, 0.88, 1.15),
        exhaust_c=tuple(usual.exhaust_c + gas_k),
        turbine_inlet_c=tuple(usual.turbine_inlet_c + gas_k),
        turbine_outlet_c=tuple(usual.turbine_outlet_c + gas_k),
        piston_oil_k=scaled(usual.piston_oil_k, 0.75, 1.25),
        turbo_oil_k=scaled(usual.turbo_oil_k, 0.75, 1.2),
        jacket_inlet_c=usual.jacket_inlet_c + rng.uniform(-4, 2),
        lube_c=usual.lube_c + rng.uniform(-4, 3),
        lube_bar=usual.lube_bar * rng.uniform(0.92, 1.12),
        bearing_k=usual.bearing_k * rng.uniform(0.7, 1.3),
    )
