"""The signals that are charted, and the physics of which sensors vouch for which.

A signal is a sensor's distance from its load curve, less what its witnesses account for. A
witness is another quantity that healthy causes, such as climate or fuel grade, move with it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.monitoring.detectors import Detector

CLIMATE = "climate_c"  # air temperature as latitude and season suggest it
SEASON = "season_c"  # the seasons' part in that, which differs much from sea to sea
GAS_OIL = "gas_oil_share"  # one on unheated distillate, zero on heavy fuel
IMBALANCE = "exhaust_imbalance_c"  # how far odd cylinders pull the mean exhaust from the median
MOST_WITNESSES = 5
# What one kelvin of intake air adds: to every exhaust, and as a share of the boost.
EXHAUST_PER_AIR_K, BOOST_PER_AIR_K = 1.6, -0.003


def mean_of(family: str) -> str:
    return f"mean_{family}"


def spread_of(channel: str) -> str:
    return ch.statistic_column(channel, "std")


class Witness(NamedTuple):
    source: str
    slope: float  # prior, refined by the engine's own history
    doubt: float


# In these directions engine faults are large or absent, and sensor drift is the likelier cause.
_LESS_LIKELY = {
    ch.EXHAUST: (1.8, 1),
    mean_of(ch.EXHAUST): (3, 1),
    ch.PISTON_OIL: (2, 1),
    ch.COOLING_WATER: (1.3, 1),
    ch.JACKET_IN: (1.6, 1),
    ch.BOOST: (1, 6),
    ch.OIL_PRESS: (1, 2),
    ch.TURBINE_OUT: (1.8, 1),
}


@dataclass(frozen=True)
class Signal:
    name: str
    label: str
    unit: str
    detector: Detector
    least_deviation: float
    channel: str | None = None  # the sensor, unless it is a mean over cylinders
    family: str | None = None
    cylinder: int | None = None
    witnesses: tuple[Witness, ...] = ()

    @property
    def budget_share(self) -> float:
        return _AIR_PATH_SHARE if self.name in _AIR_PATH else 1.0

    @property
    def floors(self) -> tuple[float, float]:
        """The smallest deviations worth an alert: downward, then upward."""
        if self.detector in ("spread", "lscp"):
            return math.inf, self.least_deviation
        down, up = _LESS_LIKELY.get(self.name) or _LESS_LIKELY.get(self.family or "", (1, 1))
        return down * self.least_deviation, up * self.least_deviation


_EXHAUST = mean_of(ch.EXHAUST)
# Fouling shows only faintly, and only here, so these get most of the false-alert budget.
_AIR_PATH, _AIR_PATH_SHARE = (_EXHAUST, ch.BOOST, ch.TURBINE_OUT), 12.0
_WATER = mean_of(ch.COOLING_WATER)
# Of the witnesses in one inner list, the first that the ship logs is used.
_SEA = (ch.SEA_TEMP, CLIMATE)
_WITNESSES: dict[str, list[list[Witness]]] = {
    _EXHAUST: [
        [Witness(ch.INTAKE_TEMP, EXHAUST_PER_AIR_K, 0.4), Witness(CLIMATE, 1.2, 0.6)],
        [Witness(GAS_OIL, 0, 7.2)],
        [Witness(ch.OIL_TEMP, 0, 3)],
        [Witness(SEASON, 0, 0.4)],
        [Witness(IMBALANCE, 0, 0.6)],
    ],
    mean_of(ch.PISTON_OIL): [
        [Witness(ch.OIL_TEMP, 0.7, 0.4)],
        [Witness(CLIMATE, 0, 0.06)],
        [Witness(GAS_OIL, 0, 0.72)],
    ],
    _WATER: [[Witness(ch.JACKET_IN, 1, 0.1)], [Witness(GAS_OIL, 0, 0.36)]],
    ch.JACKET_IN: [[Witness(name, 0, 0.03) for name in _SEA]],
    ch.JACKET_OUT: [[Witness(_WATER, 1, 0.1), Witness(ch.JACKET_IN, 1, 0.1)]],
    ch.BOOST: [
        [Witness(ch.INTAKE_TEMP, BOOST_PER_AIR_K, 0.002), Witness(_EXHAUST, -0.001, 0.0012)],
        [Witness(GAS_OIL, 0, 0.05)],
    ],
    ch.BOOST_TWIN: [[Witness(ch.BOOST, 1, 0.02)]],
    ch.TURBINE_IN: [
        [Witness(_EXHAUST, 1, 0.15), Witness(CLIMATE, 1, 1)],
        [Witness(IMBALANCE, 0, 0.5)],
        [Witness(GAS_OIL, 0, 1.8)],
    ],
    ch.TURBINE_OUT: [
        [Witness(ch.TURBINE_IN, 0.88, 0.1), Witness(_EXHAUST, 0.88, 0.15), Witness(CLIMATE, 1, 1)],
        [Witness(GAS_OIL, 0, 4.5)],
        [Witness(IMBALANCE, 0, 0.3)],
    ],
    ch.SCAV_TEMP: [[Witness(name, 0.4, 0.4) for name in _SEA]],
    ch.OIL_TEMP: [[Witness(name, 0.1, 0.1) for name in _SEA], [Witness(_EXHAUST, 0, 0.05)]],
    ch.OIL_PRESS: [[Witness(ch.OIL_TEMP, -0.01, 0.015)]],
    ch.TURBO_OIL: [
        [Witness(ch.OIL_TEMP, 0.6, 0.4)],
        [Witness(_EXHAUST, 0.03, 0.06)],
        [Witness(GAS_OIL, 0, 1.35)],
    ],
    ch.FUEL_PRESS: [[Witness(GAS_OIL, -0.27, 0.54)]],
}
LEAST_MEAN_DEVIATION = {ch.EXHAUST: 8.0, ch.PISTON_OIL: 2.5, ch.COOLING_WATER: 1.5}
_LEAST_SPREAD_RATIO = {ch.OIL_PRESS: 1.4, ch.FUEL_PRESS: 1.4, ch.BOOST: 3.0}
_LEAST_OTHER_SPREAD_RATIO = 2.0


def define_signals(channels: list[ch.Channel], sources: set[str], profile: Profile) -> list[Signal]:
    """`sources` are the quantities that this ship's sensors provide."""

    def witnesses(name: str) -> tuple[Witness, ...]:
        groups = [] if profile.kind == "generic" else _WITNESSES.get(name, [])
        chosen = (next((w for w in group if w.source in sources), None) for group in groups)
        return tuple(filter(None, chosen))

    watched = [channel for channel in channels if channel.role in ("global", "target")]
    signals = []
    for family in sorted({channel.family for channel in watched if channel.family}):
        members, whole = [c for c in watched if c.family == family], profile.family(family)
        least = max(whole.least_deviation, LEAST_MEAN_DEVIATION.get(family, 0))
        name, label = mean_of(family), f"Mean {whole.label} of the cylinders"
        signals.append(
            Signal(name, label, whole.unit, "expected", least, None, family, None, witnesses(name))
        )
        signals += [
            Signal(
                c.name,
                c.label,
                c.unit,
                "siblings",
                c.least_deviation,
                c.name,
                family,
                c.cylinder,
                (Witness(name, 0, 0.04),),
            )
            for c in members
            if len(members) > 1
        ]
    for c in watched:
        is_context = (
            c.name in ch.CATALOGUE and c.name not in _WITNESSES and profile.kind != "generic"
        )
        if c.family or is_context:
            continue
        signals.append(
            Signal(
                c.name,
                c.label,
                c.unit,
                "expected",
                c.least_deviation,
                c.name,
                witnesses=witnesses(c.name),
            )
        )
        if spread_of(c.name) in sources:
            least = math.log(_LEAST_SPREAD_RATIO.get(c.name, _LEAST_OTHER_SPREAD_RATIO))
            signals.append(
                Signal(spread_of(c.name), f"{c.label} fluctuation", c.unit, "spread", least, c.name)
            )
    return signals


def has_spread_signal(channel: ch.Channel) -> bool:
    pumped = channel.unit == "bar" or channel.name in (ch.JACKET_IN, ch.JACKET_OUT)
    return pumped and channel.family is None and channel.name != ch.BOOST_TWIN
