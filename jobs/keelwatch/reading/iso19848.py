"""ISO 19848 time series packages, tabular and event data, as rows of time, tag and value."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

import pyarrow as pa

from keelwatch.reading.channel_lists import CHANNEL, ChannelList, ListedChannel, may_be_channel_list
from keelwatch.reading.columns import find_layout
from keelwatch.reading.documents import nodes
from keelwatch.reading.limits import check_columns
from keelwatch.reading.packing import Member
from keelwatch.reading.quality_codes import BAD_QUALITY, is_good
from keelwatch.reading.source import MISSHAPEN, Source
from keelwatch.reading.tags import TagMap
from keelwatch_udfs.engine.errors import KeelwatchError

_SERIES = "package.timeseriesdata"
_TABLE, _EVENT = f"{_SERIES}.tabulardata", f"{_SERIES}.eventdata.dataset"
_ROW = f"{_TABLE}.dataset"
_COLUMNS = ["timestamp", "tag", "value", "unit"]
_ROWS_PER_BLOCK = 300_000
_MOST_VALUES_BEFORE_IDS = 3_000_000

Sample = tuple[str | None, str, str | None, str | None]  # time, channel id, value, quality
_Row = tuple[str | None, dict[str, str | None], dict[str, str | None]]  # time, values, qualities


@dataclass
class _Package:
    """Iterating gives the samples; what the package says of itself fills in along the way."""

    member: Member
    encoding: str
    rejected: Counter[str] = field(default_factory=Counter)
    ship_id: str | None = None
    configured_at: str | None = None
    kind: str | None = None

    def __iter__(self) -> Iterator[Sample]:
        ids: dict[str, str] = {}
        values: dict[str, str | None] = {}
        marks: dict[str, str | None] = {}
        said: dict[str, str | None] = {}
        waiting: list[_Row] = []
        for path, text, attributes in nodes(self.member, self.encoding):
            parent, _, name = path.rpartition(".")
            if parent == _ROW and name == "value":
                place = attributes.get("ref") or str(len(values) + 1)
                values[place] = text
                check_columns(len(values))
                if "quality" in attributes:
                    marks[place] = attributes["quality"]
            elif parent == _ROW and name == "quality":
                marks[str(len(marks) + 1)] = text
                check_columns(len(marks))
            elif parent in (_ROW, _EVENT):
                said[name] = text
            elif path == _ROW and values:
                # The keys of a JSON object may come in any order, and the ids last.
                waiting.append(((said | {**attributes}).get("timestamp"), values, marks))
                if ids or len(waiting) * len(values) > _MOST_VALUES_BEFORE_IDS:
                    yield from self._rows(ids, waiting)
                values, marks, said = {}, {}, {}
            elif path == _EVENT and said:
                event, said = (said | {**attributes}).get, {}
                channel_id = (event("datachannelid") or "").strip()
                yield event("timestamp"), channel_id, event("value"), event("quality")
            elif parent == _TABLE and name == "datachannelid":
                ids[attributes.get("id") or str(len(ids) + 1)] = (text or "").strip()
                check_columns(len(ids))
            elif path == _TABLE:
                yield from self._rows(ids, waiting)
                ids = {}
            else:
                self._note(path, text)

    def _note(self, path: str, text: str | None) -> None:
        if path == "package.header.shipid":
            self.ship_id = text and text.strip()
        elif path == f"{_SERIES}.dataconfiguration.timestamp":
            self.configured_at = text and text.strip()
        elif path in (_SERIES, CHANNEL):
            self.kind = path

    def _rows(self, ids: dict[str, str], waiting: list[_Row]) -> Iterator[Sample]:
        """Empties `waiting`."""
        if waiting and not ids:
            raise KeelwatchError("a DataSet has no DataChannelID before it. Export the ids first")
        for at, values, marks in waiting:
            # In JSON only its place says whose a value is, so a row with one missing is no use.
            is_whole = self.member.suffix == ".xml" or len(values) == len(ids)
            for place, value in values.items():
                if is_whole and place in ids:
                    yield at, ids[place], value, marks.get(place)
                else:
                    self.rejected[MISSHAPEN] += 1
        waiting.clear()


def package_sources(
    member: Member, tags: TagMap, lists: Callable[[], list[ChannelList]]
) -> Iterator[Source]:
    """A channel list gives no source: it is read with the packages that need it."""
    package = _Package(member, tags.vessel.encoding)

    @cache
    def described(channel_id: str, configured_at: str | None) -> tuple[str, ListedChannel]:
        chosen = _in_force(lists(), package.ship_id, configured_at)
        channel = chosen.channels.get(channel_id) or ListedChannel((channel_id,))
        mapped = [name for name in reversed(channel.names) if tags.declares(name)]
        return (mapped or channel.names)[0], channel

    def rows() -> Iterator[tuple[str | None, ...]]:
        for at, channel_id, value, mark in package:
            tag, channel = described(channel_id, package.configured_at)
            if not is_good(mark, tags.vessel.quality or channel.quality):
                package.rejected[BAD_QUALITY] += 1
            elif _is_outside(value, channel):
                package.rejected["values outside the channel list's range"] += 1
            else:
                yield at, tag, value, channel.unit

    layout, remaining = find_layout(_COLUMNS, None, [0]), rows()
    while block := list(islice(remaining, _ROWS_PER_BLOCK)):
        columns = [pa.array(column, pa.string()) for column in zip(*block, strict=True)]
        yield Source(layout, [pa.table(columns, _COLUMNS)], ".")
    if package.kind == _SERIES:
        yield Source(layout, (), ".", rejected=package.rejected)
    elif package.kind is None:
        raise KeelwatchError("it is not an ISO 19848 package. Export one, or CSV, or remove it")
    elif not may_be_channel_list(member.name):
        raise KeelwatchError("it is a channel list. Put DataChannelList in its name")


def _is_outside(value: str | None, channel: ListedChannel) -> bool:
    with suppress(ValueError):
        return float(value or "") < channel.low or float(value or "") > channel.high
    return False


def _in_force(lists: list[ChannelList], ship_id: str | None, at: str | None) -> ChannelList:
    own = [one for one in lists if None in (ship_id, one.ship_id) or one.ship_id == ship_id]
    if not own:
        raise KeelwatchError(
            f"no channel list{f' of {ship_id}' if ship_id else ''} gives its units. "
            "Put the ship's DataChannelList file beside it"
        )
    then = [one for one in own if at is None or one.dated[:19] <= at[:19]]
    return max(then, key=lambda one: one.dated) if then else min(own, key=lambda one: one.dated)
