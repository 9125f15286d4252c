"""Speed orders from the bridge, as (seconds, share of full speed) knots joined by ramps."""

import numpy as np

from keelwatch_udfs.simulation.signals import DAY, HOUR, MINUTE

Orders = list[tuple[int, float]]

STOP, DEAD_SLOW, SLOW, HALF = 0.0, 0.3, 0.42, 0.55
# Unusual speeds come only after a typical baseline, so that no model has seen them.
USUAL_SPEEDS_UNTIL_S = 33 * DAY


def departure(rng: np.random.Generator, start_s: int) -> Orders:
    middle = rng.choice([STOP, DEAD_SLOW, SLOW, HALF], rng.integers(3, 8))
    return _telegraph(rng, (start_s, STOP), [DEAD_SLOW, *middle, HALF])


def arrival(rng: np.random.Generator, cruising_speed: float) -> Orders:
    """Timed from the end of the sea passage."""
    middle = rng.choice([STOP, DEAD_SLOW, SLOW], rng.integers(3, 8))
    harbour = _telegraph(rng, (30 * MINUTE, HALF), [SLOW, *middle, DEAD_SLOW, STOP])
    return [(0, cruising_speed), *harbour]


def cruise(rng: np.random.Generator, start_s: int, until_s: int, usual_load: float) -> Orders:
    """Work up to sea speed, then change it every day or so."""
    orders: Orders = []
    now_s = start_s + _minutes(rng, 40, 70)
    while now_s < until_s:
        speed = _cruising_load(rng, now_s, usual_load) ** (1 / 3)
        held_s = int(rng.integers(10, 54)) * HOUR
        orders += [(now_s, speed), (now_s + held_s, speed)]
        now_s += held_s + _minutes(rng, 5, 25)
    return orders


def crossing(rng: np.random.Generator, start_s: int, usual_load: float) -> Orders:
    """A ferry's 50 minutes or so from berth to berth; at sea from the fourth order to the fifth."""
    speed = (usual_load + rng.uniform(-0.08, 0.08)) ** (1 / 3)
    slowed = 42 + int(rng.integers(-2, 3))
    minutes = (0, 1, 3, 6, slowed, slowed + 3, slowed + 7, slowed + 8)
    speeds = (STOP, SLOW, HALF, speed, speed, SLOW, DEAD_SLOW, STOP)
    return [(start_s + minute * MINUTE, s) for minute, s in zip(minutes, speeds, strict=True)]


def _cruising_load(rng: np.random.Generator, now_s: int, usual_load: float) -> float:
    if now_s > USUAL_SPEEDS_UNTIL_S and rng.random() < 0.15:
        return rng.uniform(0.25, 0.32) if rng.random() < 0.5 else rng.uniform(0.83, 0.9)
    return usual_load + rng.uniform(-0.13, 0.13)


def _telegraph(rng: np.random.Generator, first: tuple[int, float], speeds: list[float]) -> Orders:
    orders = [first]
    for speed in speeds:
        reached_s = orders[-1][0] + MINUTE
        orders += [(reached_s, speed), (reached_s + _minutes(rng, 3, 13), speed)]
    return orders


def _minutes(rng: np.random.Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high)) * MINUTE
