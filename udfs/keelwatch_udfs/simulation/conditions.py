"""All that acts on an engine's systems during one day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keelwatch_udfs.simulation.duty import Duty
from keelwatch_udfs.simulation.engines import REFERENCE_INTAKE_C, Design
from keelwatch_udfs.simulation.environment import Ambient
from keelwatch_udfs.simulation.fuel import Fuel
from keelwatch_udfs.simulation.ship import Engine
from keelwatch_udfs.simulation.signals import Array, Lag
from keelwatch_udfs.simulation.symptoms import Symptoms

Values = dict[str, Array]  # by family of channels, with one row per part if it has parts


@dataclass(frozen=True)
class Conditions:
    engine: Engine
    design: Design
    traits: dict[str, float]
    offsets: dict[str, Array]
    lags: dict[str, Lag]
    duty: Duty
    warmth: Array  # of the engine block: 0 cold, 1 warmed through
    ambient: Ambient
    fuel: Fuel
    symptoms: Symptoms
    cylinder_wander_k: Array
    hunting: dict[str, Array]  # of each thermostat around its set point

    def logs_any(self, *families: str) -> bool:
        return any(family in self.engine.sensors for family in families)

    @cached_property
    def warm_air_k(self) -> Array:
        return self.ambient.intake_air_c - REFERENCE_INTAKE_C

    @cached_property
    def cooler_excess_k(self) -> Array:
        """Central cooling water above its set point."""
        coolest_c = self.ambient.sea_c + self.traits["central_cooler_k"] * self.duty.load
        return np.maximum(coolest_c - self.traits["cooling_water_c"], 0)

    @cached_property
    def power_kw(self) -> Array:
        return self.design.cylinder_kw * self.engine.cylinders * self.duty.load
