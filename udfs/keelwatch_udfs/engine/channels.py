"""A machine's channel, and the names of its window statistics."""

import math
import re
from functools import lru_cache

from keelwatch_udfs.engine.declaration import ChannelSettings

STATISTICS = ("mean", "std", "min", "max", "coverage")
# Of a guarded channel on a running engine: the extremes that two samples in a row both reached.
HELD = ("held_min", "held_max")
# Stored columns are named by these, so the list never changes.
_UNIT_SUFFIXES = {"c", "bar", "kn", "rpm", "pct", "kw", "lph", "l", "kgm3", "deg"}


class Channel(ChannelSettings):
    name: str
    # On a part: the channel's name without the part, the part's number, and the crew's name for it.
    # The number is empty where a machine has only one such part.
    family: str | None = None
    part: str = ""
    component: str | None = None

    @property
    def kind(self) -> str:
        """The name under which the profile declares it."""
        return self.family or self.name

    @property
    def is_watchable(self) -> bool:
        return self.role in ("global", "target") and not self.context

    @property
    def gross_step(self) -> float:
        """The smallest step that its guard would call gross, in its own unit."""
        return (self.guard and (self.guard.from_siblings or self.guard.rise)) or math.inf

    def is_of(self, component: str) -> bool:
        """Whether a person's words mean its part, all parts of that kind, or itself."""
        part_of = self.part_of or ""
        names = {self.name, self.kind, self.label, self.component, part_of, part_of + self.part}
        names.add(self.name.partition("_")[0] if self.part else None)
        return _plain(component) in {_plain(name) for name in names if name}

    @property
    def order(self) -> tuple[str, int]:
        """Sorts parts as a crew counts them: A1, A2, …, A10, B1."""
        bank = self.part.rstrip("0123456789")
        return bank, int(self.part.removeprefix(bank) or 0)

    @property
    def cylinder(self) -> int | None:
        return int(self.part) if self.part_of == "cylinder" and self.part.isdigit() else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def mean_of(family: str) -> str:
    return f"mean_{family}"


def spread_of(channel: str) -> str:
    return statistic_column(channel, "std")


@lru_cache(maxsize=4096)
def statistic_column(channel: str, statistic: str) -> str:
    """The column of `silver/windows` with a channel's statistic. A common unit stays last."""
    stem, _, suffix = channel.rpartition("_")
    if not stem or suffix not in _UNIT_SUFFIXES or statistic == "coverage":
        return f"{channel}_{statistic}"
    return f"{stem}_{statistic}_{suffix}"


def channels_of(columns: list[str]) -> list[str]:
    """The names of the channels that a table of windows has columns for."""
    return sorted(c.removesuffix("_coverage") for c in columns if c.endswith("_coverage"))
