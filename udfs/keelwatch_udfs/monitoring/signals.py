"""The signals that are charted, as the profile declares them for the sensors that are logged.

A signal is a sensor's distance from its load curve, less what its witnesses account for. A
witness is another quantity that healthy causes, such as climate or fuel grade, move with it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from keelwatch_udfs.engine.channels import Channel, mean_of, spread_of
from keelwatch_udfs.engine.declaration import HiddenCause
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.monitoring.detectors import Detector
from keelwatch_udfs.monitoring.quantities import Quantities, least_spread_ratio

# How unevenly a cause that moves a whole family may move one member.
_UNEVEN_SHARE = 0.04


class Witness(NamedTuple):
    source: str
    slope: float  # prior, refined by the engine's own history
    doubt: float


@dataclass(frozen=True)
class Signal:
    name: str
    label: str
    unit: str
    detector: Detector
    least_deviation: float
    channel: str | None = None  # the sensor, unless it is a mean over parts
    family: str | None = None
    component: str | None = None  # of a numbered part
    cylinder: int | None = None
    witnesses: tuple[Witness, ...] = ()
    less_likely: tuple[float, float] = (1.0, 1.0)
    budget_share: float = 1.0
    made_up: float = 0.0
    hidden_cause: HiddenCause | None = None  # one that this ship does not log
    hidden_reach: float = 0.0  # how far that may move the signal
    has_scale: bool = True  # whether the profile says what deviation matters
    caution: float = 1.0  # widens its floor while its history is short
    learnt_from: float | None = None  # if its baseline is later than the engine's

    @classmethod
    def of(cls, channel: Channel, detector: Detector) -> Signal:
        c = channel
        place = c.name, c.family, c.component if c.part else None, c.cylinder
        return cls(c.name, c.label, c.unit, detector, c.least_deviation, *place)

    @property
    def floor(self) -> float:
        return max(self.caution * self.least_deviation, self.hidden_reach)

    @property
    def floors(self) -> tuple[float, float]:
        """The smallest deviations worth an alert: downward, then upward."""
        if self.detector in ("spread", "joint", "lscp"):
            return math.inf, self.floor
        return self.less_likely[0] * self.floor, self.less_likely[1] * self.floor


def define_signals(
    channels: Iterable[Channel], quantities: Quantities, profile: Profile
) -> list[Signal]:
    watched = [c for c in channels if c.name in quantities.sensors and not c.context]
    signals, families = [], dict[str, list[Channel]]()
    for channel in watched:
        if channel.family and len(quantities.families[channel.family]) > 1:
            families.setdefault(channel.family, []).append(channel)
    for family, members in sorted(families.items()):
        whole = profile.signal(mean_of(family)) or members[0]
        signals.append(replace(_level(whole, quantities), channel=None))
        common = (Witness(mean_of(family), 0, _UNEVEN_SHARE),)
        signals += [
            replace(Signal.of(c, "siblings"), witnesses=common, less_likely=c.less_likely)
            for c in members
        ]
    for channel in watched:
        if channel.family not in families:
            signals.append(_level(channel, quantities))
        if channel.name in quantities.spreads:
            least, label = (
                math.log(least_spread_ratio(channel) or 1),
                f"{channel.label} fluctuation",
            )
            spread = Signal.of(channel, "spread")
            signals.append(
                replace(spread, name=spread_of(channel.name), label=label, least_deviation=least)
            )
    return signals


def _level(channel: Channel, quantities: Quantities) -> Signal:
    """Of the witnesses in one group, the first that the ship logs is used."""
    witnesses = []
    for group in channel.witnesses:
        logged = [Witness(s, *group[kind]) for kind in group if (s := quantities.level_of(kind))]
        witnesses += logged[:1]
    hidden = channel.hidden_cause
    return replace(
        Signal.of(channel, "expected"),
        least_deviation=max(channel.least_deviation, channel.least_mean_deviation),
        witnesses=tuple(witnesses),
        less_likely=channel.mean_less_likely or channel.less_likely,
        budget_share=channel.budget_share,
        made_up=channel.made_up,
        hidden_cause=None if hidden and any(map(quantities.level_of, hidden.seen_by)) else hidden,
    )
