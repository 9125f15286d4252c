"""A process plant with many coupled sensors, which no profile describes.

Thirteen units pass their product down a line with a recycle. Each has a controlled value, the valve
that holds it, a value that nothing controls, and a laboratory analyser or a flow meter.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.signal import lfilter

UNITS, _DISTURBANCES = 13, 8
SENSORS = tuple(
    f"unit{unit + 1:02}_{what}"
    for what in ("pressure", "valve", "temperature", "analyser")
    for unit in range(UNITS)
)
Kind = Literal["step", "unrest", "drift", "sticking", "bias", "intermittent"]


@dataclass(frozen=True)
class PlantFault:
    kind: Kind
    place: int  # a disturbance; for sticking a unit, and for bias a sensor
    size: float  # in usual standard deviations of that


def plant_faults(seed: int) -> list[PlantFault]:
    """Twenty-one, from plain to hardly visible."""
    rng = np.random.default_rng([seed, 1])
    kinds: dict[Kind, tuple[int, int, float, float]] = {
        "step": (7, _DISTURBANCES, 1.5, 15),
        "unrest": (5, _DISTURBANCES, 2, 10),
        "drift": (2, _DISTURBANCES, 8, 20),
        "sticking": (3, UNITS, 1.5, 6),
        "bias": (2, len(SENSORS), 3, 8),
        "intermittent": (2, _DISTURBANCES, 6, 15),
    }
    return [
        PlantFault(kind, int(rng.integers(places)), float(size))
        for kind, (count, places, least, most) in kinds.items()
        for size in np.geomspace(most, least, count)
    ]


def simulate_plant(
    seed: int, rows: int, run: int = 0, fault: PlantFault | None = None, onset: int = 0
) -> np.ndarray:
    """Rows by `SENSORS`. The seed draws the plant, and `run` its noise."""
    design, noise = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 2, run])
    after, kind = np.arange(rows) >= onset, fault and fault.kind
    outside = np.column_stack(
        [_wander(noise, rows, memory) for memory in design.uniform(10, 60, _DISTURBANCES)]
    )
    if fault and kind not in ("sticking", "bias"):
        since = np.arange(rows) - onset
        shapes = {
            "step": np.ones(rows),
            "unrest": _wander(noise, rows, 15),
            "drift": since / (rows - onset),
            "intermittent": np.sin(since / 60) > 0.3,
        }
        outside[:, fault.place] += after * fault.size * shapes[fault.kind]
    pushes = design.normal(size=(2, _DISTURBANCES, UNITS))
    pushes *= design.random(pushes.shape) < 0.25
    loads = outside @ pushes + 0.4 * noise.standard_t(6, (2, rows, UNITS))
    slack = np.zeros((rows, UNITS))
    if fault and kind == "sticking":
        slack[after, fault.place] = fault.size
    values = _respond(design, loads, slack)
    values += design.uniform(0.03, 0.3, len(SENSORS)) * noise.standard_t(8, values.shape)
    if fault and kind == "bias":
        values[after, fault.place] += fault.size * values[:onset, fault.place].std()
    # Every other analyser reports only each third row.
    slow = slice(3 * UNITS, None, 2)
    values[:, slow] = values[np.arange(rows) // 3 * 3, slow]
    return np.asarray(values * design.lognormal(0, 1.5, len(SENSORS)) + 100)


def _wander(rng: np.random.Generator, rows: int, memory: float) -> np.ndarray:
    kept = np.exp(-1 / memory)
    return np.asarray(
        lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=rows + 300))[300:]
    )


def _respond(design: np.random.Generator, loads: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """A valve moves only once it is asked for more than its slack."""
    pace, passed, cooling = design.uniform(0.1, 0.4, (3, UNITS)) * [[1], [1.6], [1]]
    mix = design.normal(size=(3, UNITS))
    held, asked, valve, free = np.zeros((4, UNITS))
    values = np.empty((len(slack), 4, UNITS))
    for row, (first, second) in enumerate(zip(*loads, strict=True)):
        upstream = passed * np.roll(valve, 1)
        held = held + pace * (first + upstream - valve - held)
        asked = asked + 0.15 * held
        wanted = asked + 0.8 * held
        valve = np.where(np.abs(wanted - valve) > slack[row], wanted, valve)
        free = free + cooling * (second + passed * np.roll(free, 1) + 2 * np.tanh(valve / 6) - free)
        values[row] = held, valve, free, (mix * [held, valve, np.roll(free, -1)]).sum(axis=0)
    return values.reshape(len(slack), -1)
