"""The kinds of fault, with their sizes and pace, and one fault's course in time."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from keelwatch_udfs.simulation.parts import BEARINGS
from keelwatch_udfs.simulation.signals import Array


@dataclass(frozen=True)
class FaultKind:
    system: str
    sizes: tuple[float, float]  # mildest first
    unit: str
    growth_days: tuple[float, float] = (0, 0)
    sits_on: tuple[str, ...] = ()  # kinds of part; none if it is the whole engine's


_CYLINDER, _TURBOCHARGER, _COOLER = ("cylinder",), ("turbocharger",), ("air_cooler",)

KINDS = {
    "injector_blocked": FaultKind("cylinder", (-20, -80), "K", (0, 0), _CYLINDER),
    "exhaust_valve_leak": FaultKind("cylinder", (15, 60), "K", (1, 5), _CYLINDER),
    "injector_dribbling": FaultKind("cylinder", (15, 60), "K", (0.125, 2), _CYLINDER),
    "ring_blow_by": FaultKind("cylinder", (10, 30), "K", (2, 7), _CYLINDER),
    "air_cooler_fouling": FaultKind("air", (8, 20), "K", (14, 28), _COOLER),
    "turbocharger_fouling": FaultKind("air", (-5, -15), "%", (14, 28), _TURBOCHARGER),
    "air_filter_clogged": FaultKind("air", (-3, -8), "%", (2, 7), _TURBOCHARGER),
    "jacket_cooling_weak": FaultKind("jacket", (3, 10), "K", (0.125, 2)),
    "jacket_cooling_strong": FaultKind("jacket", (-5, -15), "K", (0.125, 2)),
    "lube_oil_filter_clogged": FaultKind("lube", (-0.2, -0.6), "bar", (2, 7)),
    "pump_cavitation": FaultKind("tag", (2.5, 6), "ratio"),
    # A drift's size and unit depend on the sensor.
    "sensor_drift": FaultKind("tag", (0, 0), "K", (3, 14)),
    "sensor_stuck": FaultKind("tag", (0, 0), "K"),
}
DEFAULT_KINDS = list(KINDS)  # what ships with the default tags are dealt
KINDS |= {
    "worn_rings": FaultKind("cylinder", (-4, -12), "bar", (3, 14), _CYLINDER),
    "late_injection": FaultKind("cylinder", (-5, -15), "bar", (0.125, 3), _CYLINDER),
    "liner_scuffing": FaultKind("cylinder", (20, 60), "K", (0.1, 1.5), _CYLINDER),
    "dead_cylinder": FaultKind("cylinder", (-150, -220), "K", (0, 0), _CYLINDER),
    "scavenge_fire": FaultKind("cylinder", (40, 150), "K", (0.004, 0.02), _CYLINDER),
    "bearing_overheating": FaultKind("bearing", (5, 30), "K", (0.04, 3), BEARINGS),
    "turbocharger_surging": FaultKind("air", (3, 8), "ratio", (0, 0), _TURBOCHARGER),
    "turbocharger_bearing": FaultKind("air", (5, 15), "K", (0.5, 5), _TURBOCHARGER),
    "air_cooler_air_side": FaultKind("air", (50, 150), "%", (7, 21), _COOLER),
    "fuel_meter_drift": FaultKind("fuel", (3, 10), "%", (3, 14)),
    "oil_pressure_loss": FaultKind("lube", (-40, -90), "%"),
}


def kind_named(name: str) -> FaultKind:
    if name not in KINDS:
        raise ValueError(f"Unknown fault {name!r}. Choose from: {', '.join(KINDS)}.")
    return KINDS[name]


@dataclass(frozen=True)
class Fault:
    """Grows linearly from `started_at` to `size` at `full_at`, and is gone at `ended_at`."""

    kind: str
    started_at: datetime
    full_at: datetime
    size: float
    cylinder: int | None = None
    tag: str | None = None
    ended_at: datetime | None = None
    engine_id: str = "ME1"
    component: str | None = None  # in the crew's words; `cylinder` will do for one in line

    def __post_init__(self) -> None:
        system = kind_named(self.kind).system
        if system == "cylinder" and self.label is None:
            raise ValueError(f"{self.kind} needs a cylinder.")
        if (system == "tag") != (self.tag is not None):
            raise ValueError(f"{self.kind} {'needs a' if system == 'tag' else 'takes no'} tag.")
        times = [time for time in (self.started_at, self.full_at, self.ended_at) if time]
        if any(time.tzinfo is None for time in times):
            raise ValueError("A fault's times need a time zone: pass tzinfo=UTC.")
        if min(times) < self.started_at:
            raise ValueError("full_at and ended_at cannot be earlier than started_at.")

    @property
    def label(self) -> str | None:
        return self.component if self.cylinder is None else f"Cylinder {self.cylinder}"

    def progress(self, epoch_s: Array) -> Array:
        """The share of full size, 0 to 1, at each Unix time."""
        age_s = epoch_s - self.started_at.timestamp()
        growth_s = (self.full_at - self.started_at).total_seconds()
        grown = np.clip(age_s / growth_s, 0, 1) if growth_s else (age_s >= 0).astype(float)
        return grown * (epoch_s < self.ended_at.timestamp()) if self.ended_at else grown
