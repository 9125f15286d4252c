"""A machine's channel, and the names of its window statistics."""

from functools import lru_cache

from keelwatch_udfs.engine.declaration import ChannelSettings

STATISTICS = ("mean", "std", "min", "max", "coverage")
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
    def order(self) -> tuple[str, int]:
        """Sorts parts as a crew counts them: A1, A2, …, A10, B1."""
        bank = self.part.rstrip("0123456789")
        return bank, int(self.part.removeprefix(bank) or 0)

    @property
    def cylinder(self) -> int | None:
        return int(self.part) if self.part_of == "cylinder" and self.part.isdigit() else None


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
