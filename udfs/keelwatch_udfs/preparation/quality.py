"""How well a channel was logged on a day, as a grade and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from keelwatch_udfs.engine.channels import Channel
from keelwatch_udfs.engine.physics import implausible
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.engine.wrong_units import unit_by_range

GRADES = ("good", "fair", "poor", "missing")
_FAIR, _POOR, _MISSING = 1, 2, 3
_LEAST_FROZEN_HOURS = 3.0
_COUNTS = (
    *("samples", "out_of_range", "duplicate_times", "backward_times"),
    *("coverage", "unchanged_hours", "implausible_hours"),
)


def is_valid(values: np.ndarray, channel: Channel, profile: Profile) -> np.ndarray:
    valid = (values >= channel.range[0]) & (values <= channel.range[1])
    lowest, highest = values.min(initial=np.inf), values.max(initial=-np.inf)
    position = profile.operation.latitude, profile.operation.longitude
    no_fix = (0.0,) if channel.name in position else ()
    for sentinel in (*profile.declared.sentinels, *no_fix, np.inf, -np.inf):
        if lowest <= sentinel <= highest:
            valid &= values != sentinel
    return valid


def day_quality(
    statistics: Mapping[str, np.ndarray],
    samples: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray]],
    starts_under_way: np.ndarray,
    under_way: np.ndarray,
    channels: list[Channel],
    profile: Profile,
    announced: Mapping[str, Mapping[str, int]],
) -> list[dict[str, object]]:
    """By channel, `statistics` has the day's windows and `samples` times, values and validity."""
    hours = 24 / len(under_way)
    broken = implausible(channels, {name: rows[0] for name, rows in statistics.items()})
    # Channels by windows, since one operation on all costs little more than one on each.
    mean, _, lowest, highest, coverage = np.stack(list(statistics.values()), axis=1)
    is_unchanged = (lowest == highest)[:, 1:] & (mean[:, 1:] == mean[:, :-1]) & under_way[1:]
    unchanged = dict(zip(statistics, is_unchanged.sum(axis=1).tolist(), strict=True))
    covered = dict(zip(statistics, coverage.mean(axis=1).tolist(), strict=True))
    logged, under_way_hours = max(covered.values()), hours * np.count_nonzero(under_way)
    report = []
    for channel in (c for c in channels if c.name in statistics or c.name in announced):
        counts: dict[str, Any] = dict.fromkeys(_COUNTS, 0) | {**announced.get(channel.name, {})}
        unit = None
        if channel.name in statistics:
            times, values, valid = samples[channel.name]
            wrong = np.count_nonzero(broken.get(channel.name, False) & under_way)
            counts |= {
                "samples": len(valid),
                "out_of_range": len(valid) - np.count_nonzero(valid),
                "coverage": covered[channel.name],
                "unchanged_hours": hours * unchanged[channel.name],
                "implausible_hours": hours * wrong,
            }
            picks = times.searchsorted(starts_under_way)
            sampled = values[picks[picks < len(values)]]
            unit = unit_by_range(channel, sampled, profile.declared.sentinels)
        grade = _graded(channel, counts, unit, logged, under_way_hours)
        report.append({"channel": channel.name, **counts, **grade})
    return report


def _graded(
    channel: Channel,
    counts: Mapping[str, Any],
    unit: str | None,
    logged: float,
    under_way_hours: float,
) -> dict[str, str | None]:
    """`logged` is the share of the day that the best channel covers."""
    samples, coverage = counts["samples"], counts["coverage"]
    unchanged, broken = counts["unchanged_hours"], counts["implausible_hours"]
    dropped = counts["out_of_range"] / max(samples, 1)
    can_freeze = channel.role != "ignored" and not channel.may_rest
    findings = [
        (not samples and not coverage, _MISSING, "vanished from the log"),
        (unit, _POOR, f"looks like {unit}, not {channel.unit}"),
        (dropped > 0.01, _POOR if dropped > 0.5 else _FAIR, f"{dropped:.0%} out of range"),
        (
            samples and coverage < (0.95 - dropped) * logged,
            _POOR if coverage < 0.5 * logged else _FAIR,
            f"absent from {1 - coverage / logged:.0%} of the log",
        ),
        (
            can_freeze and unchanged > max(_LEAST_FROZEN_HOURS, under_way_hours / 4),
            _POOR if unchanged > 0.9 * under_way_hours else _FAIR,
            f"frozen for {unchanged:.0f} h under way",
        ),
        (
            broken > under_way_hours / 20,
            _POOR if broken > under_way_hours / 2 else _FAIR,
            f"physically implausible for {broken:.1f} h",
        ),
        (counts["duplicate_times"], _FAIR, f"{counts['duplicate_times']:,} repeated timestamps"),
        (counts["backward_times"], _FAIR, f"{counts['backward_times']:,} backward timestamps"),
        (coverage and logged < 0.9, _FAIR, f"the log covers {logged:.0%} of the day"),
    ]
    found = [(grade, words) for holds, grade, words in findings if holds]
    return {
        "grade": GRADES[max((grade for grade, _ in found), default=0)],
        "finding": "; ".join(words for _, words in found) or None,
    }
