"""The fuel in use: heavy fuel at sea, gas oil around some ports, new bunkers now and then."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.simulation.ship import Ship
from keelwatch_udfs.simulation.signals import DAY, HOUR, Array, Stream, generator
from keelwatch_udfs.simulation.voyage import Passage

CHANGEOVER_S = HOUR  # keeps the fuel pumps under 2 K a minute
EXPANSION_KG_M3_PER_K = 0.62


@dataclass(frozen=True)
class Fuel:
    gas_oil_share: Array
    temperature_c: Array
    density_kg_m3: Array  # at that temperature
    energy_mj_kg: Array


class FuelPlan:
    def __init__(self, ship: Ship, passages: list[Passage]) -> None:
        rng = generator(ship.seed, Stream.FUEL)
        # Half the ships first change over after a typical baseline has closed.
        first_changeover_s = rng.choice([0, 35 * DAY])
        heavy = _bunker_heavy_fuel(rng)
        # A ferry burns gas oil all the time.
        knots = [(0.0, *(_bunker_gas_oil(rng) if ship.is_ferry else heavy))]
        for passage in [] if ship.is_ferry else passages:
            at_sea_s = passage.slowed_s - passage.full_away_s
            left_coast_s = passage.full_away_s + at_sea_s * rng.uniform(0.1, 0.3)
            neared_coast_s = passage.slowed_s - at_sea_s * rng.uniform(0.1, 0.3)
            if rng.random() < 0.5:
                heavy = _bunker_heavy_fuel(rng)
            knots += [(left_coast_s, *knots[-1][1:]), (left_coast_s + CHANGEOVER_S, *heavy)]
            if rng.random() < 0.45 and neared_coast_s > first_changeover_s:
                gas_oil = _bunker_gas_oil(rng)
                knots += [(neared_coast_s, *heavy), (neared_coast_s + CHANGEOVER_S, *gas_oil)]
        self._knots_s, *self._properties = np.array(knots).T

    def at(self, elapsed_s: Array) -> Fuel:
        return Fuel(*(np.interp(elapsed_s, self._knots_s, row) for row in self._properties))


def _bunker_heavy_fuel(rng: np.random.Generator) -> tuple[float, float, float, float]:
    temperature_c = rng.uniform(127, 135)
    density = _warm_density(rng.uniform(980, 991), temperature_c)
    return 0.0, temperature_c, density, rng.uniform(40.0, 40.7)


def _bunker_gas_oil(rng: np.random.Generator) -> tuple[float, float, float, float]:
    temperature_c = rng.uniform(36, 44)
    return 1.0, temperature_c, _warm_density(rng.uniform(845, 875), temperature_c), 42.7


def _warm_density(density_at_15_c: float, temperature_c: float) -> float:
    return density_at_15_c - EXPANSION_KG_M3_PER_K * (temperature_c - 15)
