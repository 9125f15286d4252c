"""What a machine is doing in each window, by rules that hold whatever its size and speed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keelwatch_udfs.engine.channels import statistic_column
from keelwatch_udfs.engine.profile import Profile

IDLE, MANOEUVRING, UNDER_WAY, UNKNOWN = "idle", "manoeuvring", "under_way", "unknown"
# An order is changing if it spreads by this share of itself, or steps by that from the last.
_ORDER_SPREAD, _ORDER_STEP = 0.06, 0.15


@dataclass(frozen=True)
class Activity:
    """Of windows in time order. `columns` are named as in `silver/windows`."""

    profile: Profile
    columns: Mapping[str, np.ndarray]
    names: list[str]  # the channels
    count: int

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members = {name: [name] for name in self.names}
        for channel in self.profile.known(self.names):
            if channel.family and channel.family != channel.name:
                members.setdefault(channel.family, []).append(channel.name)
        return members

    def of(self, kind: str | None, statistic: str = "mean") -> np.ndarray:
        """A channel's statistic, or the highest in a family. NaN where it is not logged."""
        own = [
            self.columns[statistic_column(n, statistic)] for n in self._members.get(kind or "", ())
        ]
        return np.asarray(np.fmax.reduce(own) if own else np.full(self.count, np.nan))

    def _first(self, thresholds: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
        """Window by window, the first of these channels that has a value, and its threshold."""
        level = needed = self.of(None)
        for name, threshold in thresholds.items():
            undecided = np.isnan(level)
            level = np.where(undecided, self.of(name), level)
            needed = np.where(undecided, threshold, needed)
        return level, needed

    def running(self, statistic: str = "mean") -> np.ndarray:
        """One or zero, and NaN without any sign. By `min`, whether it ran the whole window.

        One sensor that reads zero cannot stop an engine whose other signs say that it runs.
        """
        signs = self.profile.operation.at_rest_below
        levels = np.array([self.of(name, statistic) for name in (*signs, None)])
        if statistic == "mean":
            levels = np.abs(levels)  # astern
        votes = np.sign(levels - np.array([*signs.values(), 0])[:, None])
        first = votes[np.isfinite(votes).argmax(axis=0), np.arange(self.count)]
        says_so = (votes[0] > 0) | (np.nansum(votes, axis=0) + first / 2 > 0)
        return np.where(np.isnan(first), np.nan, says_so)

    def states(self, segment: np.ndarray) -> np.ndarray:
        """For consecutive windows, with the numbers of their segments of ground speed."""
        declared, running = self.profile.declared, self.running()
        stopped = running == 0
        if not declared.has_thresholds:
            unknown = np.isnan(running) & (not declared.takes_any_tag)
            held_back = self._is_manoeuvring()
        else:
            level, needed = self._first(declared.running_over)
            stopped |= np.isnan(self.of(declared.operation.speed)) & (level <= 0)
            unknown, held_back = np.isnan(level) & bool(declared.running_over), level <= needed
            if declared.speed_over_kn is not None:
                speed = _group_means(self.of(declared.operation.ground_speed), segment)
                held_back |= speed <= declared.speed_over_kn
                stopped |= unknown & (speed < 1)
                unknown &= np.isnan(speed)
        return np.select([stopped, unknown, held_back], [IDLE, UNKNOWN, MANOEUVRING], UNDER_WAY)

    def _is_manoeuvring(self) -> np.ndarray:
        """Starting or stopping, turning without load, or changing its orders."""
        operation = self.profile.operation
        at_rest = operation.at_rest_below
        load, least = self._first(
            {name: at_rest[name] for name in operation.load if name in at_rest}
        )
        manoeuvring = (self.running("min") == 0) | (load < least)
        for name in operation.orders:
            order = self.of(name)
            manoeuvring |= self.of(name, "std") > _ORDER_SPREAD * order
            manoeuvring |= np.abs(np.diff(order, prepend=np.nan)) > _ORDER_STEP * order
            # A speed of zero on an engine that runs is a lost signal.
            manoeuvring |= (order < at_rest.get(name, 0)) & (name != operation.speed)
        return np.asarray(manoeuvring)

    def modes(self) -> np.ndarray:
        """Each window's mode, as a number. NaN during a change, and zero where nothing tells it."""
        mode, is_told = np.zeros(self.count), np.zeros(self.count, dtype=bool)
        for name, threshold in self.profile.operation.modes.items():
            lowest, highest = self.of(name, "min"), self.of(name, "max")
            if threshold is not None:
                # Apart from any code, so that a lost mode tag cannot swap the expectations.
                lowest, highest = (np.sign(v - threshold) - 2 for v in (lowest, highest))
            tells = np.isfinite(lowest) & ~is_told
            mode[tells], is_told = (
                np.where(lowest == highest, lowest, np.nan)[tells],
                is_told | tells,
            )
        return mode


def _group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value the mean of its group, skipping NaN."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means = np.bincount(groups, np.where(known, values, 0)) / np.bincount(groups, known)
    return np.asarray(means[groups])
