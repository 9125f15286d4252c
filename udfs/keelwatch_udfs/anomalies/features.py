"""The LSCP paper's reduction of the sensors to a few features."""

from dataclasses import dataclass

import numpy as np

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.monitoring.signals import mean_of
from keelwatch_udfs.preparation.windows import Windows

FUEL_STATUS = (ch.FUEL_FLOW, ch.FUEL_TOTAL, ch.FUEL_DENSITY, ch.FUEL_METER_TEMP)
NAVIGATION = (ch.SPEED, ch.LATITUDE, ch.LONGITUDE)
# Two sensors are one if they differ by less than this share of how much they vary.
_DUPLICATE_TOLERANCE = 0.03


def duplicates(windows: Windows, skipped: tuple[str, ...] = ()) -> dict[str, str]:
    """Each logged channel that merely repeats another, and that other. Cylinders never do."""
    running = windows[windows.under_way]
    kept: list[ch.Channel] = []
    found = {}
    for channel in sorted(running.logged(running.under_way), key=lambda c: len(c.name)):
        if channel.family is None and channel.name not in skipped:
            rivals = (c for c in kept if c.unit == channel.unit and _repeats(running, channel, c))
            if original := next(rivals, None):
                found[channel.name] = original.name
            else:
                kept.append(channel)
    return found


def distinct_sensors(windows: Windows, skipped: tuple[str, ...] = ()) -> list[ch.Channel]:
    left_out = {*skipped, *duplicates(windows, skipped)}
    return [c for c in windows.logged(windows.under_way) if c.name not in left_out]


def _repeats(windows: Windows, one: ch.Channel, other: ch.Channel) -> bool:
    pair = windows.means([one.name, other.name])
    pair = pair[np.isfinite(pair).all(axis=1)]
    if len(pair) == 0:
        return False
    gap, size = np.quantile(np.abs(pair[:, 0] - pair[:, 1]), 0.9), np.abs(pair).mean()
    return bool(gap <= max(_DUPLICATE_TOLERANCE * np.ptp(pair[:, 0]), 1e-3 * size))


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    channels: tuple[str, ...]


def paper_features(windows: Windows, profile: Profile) -> tuple[Feature, ...]:
    """Without fuel status and duplicates, and with cylinders averaged: 14 of the default 32."""
    channels = distinct_sensors(windows, FUEL_STATUS + NAVIGATION)
    features = [Feature(c.name, c.label, (c.name,)) for c in channels if c.family is None]
    for family in sorted({c.family for c in channels if c.family}):
        members = tuple(c.name for c in channels if c.family == family)
        features.append(
            Feature(mean_of(family), f"Cylinder {profile.family(family).label}", members)
        )
    return tuple(features)


def why_dropped(windows: Windows, features: tuple[Feature, ...]) -> dict[str, str]:
    """For each channel that is not itself a feature, the reason."""
    reasons = dict.fromkeys(windows.names, "not logged throughout, or ignored")
    reasons |= {name: f"averaged into {f.name}" for f in features for name in f.channels}
    reasons |= dict.fromkeys(FUEL_STATUS, "fuel status") | dict.fromkeys(NAVIGATION, "navigation")
    repeats = duplicates(windows, FUEL_STATUS + NAVIGATION)
    reasons |= {name: f"duplicate of {original}" for name, original in repeats.items()}
    kept = {feature.name for feature in features}
    return {name: reasons[name] for name in windows.names if name not in kept}


def feature_values(windows: Windows, features: tuple[Feature, ...]) -> np.ndarray:
    """A mean over cylinders is missing if any of them is, since their levels differ."""
    return np.column_stack([windows.means(feature.channels).mean(axis=1) for feature in features])
