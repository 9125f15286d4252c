"""What each column of a file is for: the time, a tag, a value, a unit, or a channel."""

from collections import Counter
from dataclasses import dataclass, field

from keelwatch.reading.limits import check_columns
from keelwatch.reading.tags import plain
from keelwatch_udfs.engine.errors import KeelwatchError

_TIME = ("timestamp", "datetime", "time", "ts", "date", "utc", "epoch", "readat")
_TAG = ("tag", "tagname", "tagid", "channel", "channelid", "sensor", "signal", "variable", "name")
_VALUE = ("value", "val", "reading")
_UNIT = ("unit", "units", "uom")
_QUALITY = ("quality", "qualitycode", "statuscode", "status")
_OWNER = ("vesselid", "vessel", "ship", "shipid", "imo", "engineid", "engine")


@dataclass(frozen=True)
class Layout:
    """Positions of columns. Wide files have no `value`; files of one channel have no `tag`."""

    names: tuple[str, ...]
    time: tuple[int, ...]  # two where the date and the clock stand apart
    tag: int | None
    value: int | None
    unit: int | None
    quality: int | None
    owners: tuple[int, ...]
    # In a wide file, the column with each value column's quality codes, where there is one.
    qualities: dict[int, int] = field(default_factory=dict)

    @property
    def values(self) -> list[int]:
        if self.value is not None:
            return [self.value]
        others = {*self.time, *self.owners, *self.qualities.values()}
        return [i for i in range(len(self.names)) if i not in others]


def is_time_name(name: str) -> bool:
    return plain(name).removesuffix("utc").removesuffix("local") in (*_TIME, "") and bool(
        plain(name)
    )


def find_layout(names: list[str], time_column: str | None, timed: list[int]) -> Layout:
    """`timed` lists the columns whose cells look like times, for when no name says so."""
    check_columns(len(names))
    keys = [plain(name) for name in names]
    repeated = [key for key, count in Counter(keys).items() if key and count > 1]
    if repeated:
        name = names[keys.index(repeated[0])]
        raise KeelwatchError(f"two columns are named {name!r}. Rename or remove one")

    def first(candidates: tuple[str, ...]) -> int | None:
        return next((keys.index(name) for name in candidates if name in keys), None)

    time = _time_columns(names, keys, time_column, timed)
    owners = tuple(i for i, key in enumerate(keys) if key in _OWNER)
    tag, value, unit, quality = map(first, (_TAG, _VALUE, _UNIT, _QUALITY))
    others = {i for i, key in enumerate(keys) if key} - {*time, *owners, value, unit, quality}
    if value is None or (tag is None and others):
        return Layout(tuple(names), time, None, None, None, None, owners, _qualities(keys))
    return Layout(tuple(names), time, tag, value, unit, quality, owners)


def _qualities(keys: list[str]) -> dict[int, int]:
    """A column `quality` speaks for its whole row, and `ME1 RPM quality` for `ME1 RPM`."""
    places, found = {key: i for i, key in enumerate(keys)}, {}
    for i, key in enumerate(keys):
        for name in ("quality", "qualitycode", f"{key}q", f"{key}quality", f"{key}qualitycode"):
            if key and name in places:
                found[i] = places[name]
    return found


def _time_columns(
    names: list[str], keys: list[str], declared: str | None, timed: list[int]
) -> tuple[int, ...]:
    if declared and plain(declared) in keys:
        return (keys.index(plain(declared)),)
    named = {
        keys[i].removesuffix("utc") or "utc": i for i in range(len(keys)) if is_time_name(names[i])
    }
    if named.keys() == {"date", "time"} and named["time"] not in timed:
        return named["date"], named["time"]
    candidates = [i for i in named.values() if i in timed] or timed or list(named.values())
    if not candidates:
        raise KeelwatchError(
            "it has no column of times. Name that column timestamp, "
            "or set time_column in the config"
        )
    preferred = [named[key] for key in _TIME if named.get(key) in candidates]
    return ((preferred or candidates)[0],)
