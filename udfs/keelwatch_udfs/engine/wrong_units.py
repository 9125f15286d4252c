"""Recognising a channel that is logged in another unit than the one declared."""

import numpy as np

from keelwatch_udfs.engine.channels import Channel
from keelwatch_udfs.engine.units import conversion

_OTHER_UNITS = {"°C": ("°F", "K"), "bar": ("MPa", "kPa", "psi", "mbar", "Pa")}
_FAR = 10  # times the least deviation worth an alert


def _readings_as(channel: Channel, values: np.ndarray) -> dict[str, np.ndarray]:
    ways = {unit: conversion(unit, channel.unit) for unit in _OTHER_UNITS.get(channel.unit, ())}
    return {unit: values * scale + offset for unit, (scale, offset) in ways.items()}


def unit_by_range(channel: Channel, values: np.ndarray, sentinels: tuple[float, ...]) -> str | None:
    """The units in which a tenth or more of these values, taken under way, would become usual."""
    low, high = channel.usual
    odd = values[((values < low) | (values > high)) & (values > 0)]
    if len(odd) == 0:
        return None
    odd = odd[~np.isin(odd, sentinels)]
    fitting = [
        unit
        for unit, read in _readings_as(channel, odd).items()
        if ((read >= max(low, high / 50)) & (read <= high)).sum() >= max(3, len(values) / 10)
    ]
    return " or ".join(fitting) or None


def unit_by_model(channel: Channel, values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """For each value, the unit in which it would be as expected, if it is far off; else empty."""
    gap, units = np.abs(values - expected), np.full(len(values), "", dtype=object)
    is_far = gap > _FAR * channel.least_deviation
    if not is_far.any():
        return units
    best = np.where(is_far, 0.15 * gap, 0)
    for unit, read in _readings_as(channel, values).items():
        closer = np.abs(read - expected) < best
        units[closer], best[closer] = unit, np.abs(read - expected)[closer]
    return units
