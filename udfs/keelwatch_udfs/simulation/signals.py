"""Seeded noise and thermal lag, both of which carry on across midnight."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

Array = NDArray[np.float64]

MINUTE = 60
HOUR = 3_600
DAY = 86_400


class Stream(IntEnum):
    """Each subject draws from its own generator, so a fault changes nothing but its symptoms."""

    VOYAGE = auto()
    SEA_STATE = auto()
    WEATHER = auto()
    FUEL = auto()
    ENGINE_BUILD = auto()
    ENGINE_WANDER = auto()
    SENSOR_BUILD = auto()
    SENSOR_WANDER = auto()
    SENSOR_NOISE = auto()
    OUTAGES = auto()
    FAULTS = auto()
    FAULT_PATTERN = auto()
    GOVERNOR = auto()
    FUEL_MODE = auto()
    ROSTER = auto()
    DEMAND = auto()
    SWELL = auto()
    BURSTS = auto()
    OUTFIT = auto()
    TAGS = auto()


def generator(seed: int, stream: Stream, part: int = 0, *within: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64([seed, stream, part, *within]))


def heavy_tailed(normal: Array, weight: float) -> Array:
    """Stretch the tails and keep the variance. A weight of 0.1 is much like Student's t with 5
    degrees of freedom; unlike heavy-tailed shocks, it does not depend on the sampling step."""
    scale = (1 + 6 * weight + 15 * weight**2) ** -0.5
    return normal * (scale + scale * weight * normal * normal)


class RedNoise:
    """Unit-variance AR(1) noise whose statistics do not depend on the sampling step."""

    def __init__(
        self, rng: np.random.Generator, correlation_s: float, step_s: float, channels: int = 1
    ) -> None:
        self._rng = rng
        self._memory = np.exp(-step_s / correlation_s)
        self.latest: Array = rng.standard_normal((channels, 1))

    def draw(self, steps: int) -> Array:
        """The next values, one row per channel."""
        shocks = self._rng.standard_normal((steps, len(self.latest))).T
        gain = np.sqrt(1 - self._memory**2)
        values, _ = lfilter([gain], [1, -self._memory], shocks, zi=self._memory * self.latest)
        self.latest = values[:, -1:].copy()
        return values


class Wander:
    """Slow red noise on fixed knots, so that every logging interval sees the same curve."""

    KNOT_S = 10 * MINUTE

    def __init__(
        self, rng: np.random.Generator, correlation_s: float, channels: int, tail_weight: float = 0
    ) -> None:
        self._noise = RedNoise(rng, correlation_s, self.KNOT_S, channels)
        self._tail_weight = tail_weight

    def next_day(self, step_s: int) -> Array:
        """One row per channel, from this midnight to the next, both included."""
        return self.between(self.next_knots(), step_s)

    def next_knots(self) -> Array:
        knots = np.hstack([self._noise.latest, self._noise.draw(DAY // self.KNOT_S)])
        return heavy_tailed(knots, self._tail_weight)

    @classmethod
    def between(cls, knots: Array, step_s: int) -> Array:
        fractions = np.arange(0, cls.KNOT_S, step_s) / cls.KNOT_S
        between = knots[:, :-1, None] + np.diff(knots)[:, :, None] * fractions
        return np.hstack([between.reshape(len(knots), -1), knots[:, -1:]])


class Lag:
    """A first-order lag, exact for a target that is linear between steps."""

    def __init__(self, time_constant_s: float, step_s: int) -> None:
        self._memory = np.exp(-step_s / time_constant_s)
        mean_memory = (1 - self._memory) * time_constant_s / step_s
        self._weights = [1 - mean_memory, mean_memory - self._memory]
        self._latest: Array | None = None

    def follow(self, target: Array) -> Array:
        """Follow a target whose first instant is the previous call's last."""
        first = target[..., :1]
        start = first if self._latest is None else self._latest
        state = start - self._weights[0] * first
        values, _ = lfilter(self._weights, [1, -self._memory], target, zi=state)
        self._latest = values[..., -1:].copy()
        return values
