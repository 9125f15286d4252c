"""What each column of a table is for. A column that could change what values mean must be used."""

import re
from collections import Counter
from dataclasses import replace

from keelwatch.reading import words
from keelwatch.reading.layout import Layout, LayoutError, Time, Value
from keelwatch.reading.limits import check_columns
from keelwatch.reading.positions import axis_of, hemisphere_axis, is_nmea
from keelwatch.reading.quality_codes import is_code, is_verdict, tells_quality
from keelwatch.reading.sampled import Sampled
from keelwatch.reading.spellings import is_clock, is_half, is_timestamp
from keelwatch.reading.time_columns import find_times
from keelwatch.reading.words import (
    is_engine,
    is_unit,
    key_of,
    less_last_word,
    plain,
    stem_of,
    words_of,
)

_ANY_QUALITY = (*words.QUALITY, *words.STATUS, *words.DOUBT)
_NOBODY = "?"  # a stem that no column has
_IF_A_SENSOR = "or list it in readings or ignore"


def find_layout(table: Sampled) -> Layout:
    check_columns(len(table.keys))
    stated = table.stated
    ignored = [table.place(name, "ignore") for name in stated.ignore if table.has(name)]
    sensors = [table.place(name, "readings") for name in stated.readings if table.has(name)]
    groups = find_times(table, [i for i in range(len(table.keys)) if i not in ignored + sensors])
    time_of = {i: time for time, own in groups.items() for i in own}
    for i in sensors:
        time_of.setdefault(i, next(iter(groups)))
    free = sorted(time_of.keys() - set(sensors))

    ships = table.named(words.SHIP, free)
    device = _device(table, [i for i in free if i not in ships])
    free = [i for i in free if i not in ships and i != device]
    layout = Layout(table.header, (), device=device, ships=tuple(ships), unused=tuple(ignored))
    if len(groups) == 1 and (long := _long(table, layout, free, next(iter(groups)))):
        return long
    values = _wide(table, free, sensors, time_of)
    if not values:
        raise LayoutError("it has no column of values", "list them in readings")
    return replace(layout, values=values)


def _device(table: Sampled, free: list[int]) -> int | None:
    if table.stated.device:
        return table.place(table.stated.device, "device")
    stated = table.places([*(table.stated.tag or ()), table.stated.unit], "tag")
    free = [i for i in free if i not in stated]
    texts = [i for i in free if table.is_text(i)]
    shares = {
        i: sum(is_engine(cell, table.vessel.engines) for cell in cells) / len(cells)
        for i in texts
        if (cells := table.cells(i)) and table.keys[i] not in (*words.REMARK, *words.SURE_TAG)
    }
    by_cells = [i for i, share in shares.items() if share >= 0.5]
    named = [
        i
        for i in table.named(words.DEVICE, free)
        if i in texts or all(cell.isdigit() for cell in table.cells(i))
    ]
    if len({tuple(table.columns[i]) for i in by_cells}) > 1:
        raise LayoutError(f"{table.listed(by_cells)} could each name the engine", "set device")
    return next(iter(by_cells + named), None)


def _is_quality(table: Sampled, column: int) -> bool:
    return table.is_text(column) and tells_quality(table.cells(column))


def _is_time(table: Sampled, column: int) -> bool:
    return any(is_timestamp(c) or is_clock(c) or is_half(c) for c in table.cells(column)[:1])


def _is_units(table: Sampled, column: int) -> bool:
    cells = table.cells(column) if table.is_text(column) else []
    units = [cell for cell in cells if is_unit(cell)]
    # A lone letter may be a point of the compass, or a mode.
    return 2 * len(units) > len(cells) and any(unit[1:] or unit == "%" for unit in units)


def _long(table: Sampled, layout: Layout, free: list[int], time: Time) -> Layout | None:
    stated = table.stated
    is_stated = bool(stated.shape == "long" or stated.value or stated.tag)
    if stated.shape == "wide":
        return None
    given = {
        key: table.places(names, key)
        for key, names in (
            *(("tag", stated.tag or ()), ("quality", stated.quality or ())),
            *(("value", [stated.value]), ("unit", [stated.unit])),
        )
    }
    free = [i for i in free if not any(i in own for own in given.values())]
    qualities = _long_qualities(table, free)
    rest = [i for i in free if i not in qualities and table.keys[i] not in _ANY_QUALITY]
    rest = [i for i in rest if table.keys[i] in words.VALUE or not _is_time(table, i)]
    value = [*given["value"], *table.named(words.VALUE, rest)]
    tags = [
        i
        for i in table.named(words.TAG, rest)
        if not table.cells(i) or {key_of(cell) for cell in table.cells(i)} - set(words.VALUE)
    ]
    units = [*given["unit"], *table.named(words.UNIT, rest)]
    rest = [
        i for i in rest if i not in (*value, *tags, *units) and table.keys[i] not in words.REMARK
    ]
    texts = [i for i in rest if table.is_text(i) and table.keys[i] not in words.TAG]
    numbers = [i for i in rest if table.has_numbers(i) and table.keys[i]]
    if not units and (tags or given["tag"] or texts[1:]):
        units = [i for i in texts if _is_units(table, i)][-1:]
    texts = [i for i in texts if i not in units]

    keys = [table.columns[i] for i in (*time.columns, layout.device) if i is not None]
    repeats = len(set(zip(*keys, strict=True))) < len(keys[0])
    is_tagged = bool(table.named(words.SURE_TAG, tags)) and table.is_text(tags[0])
    varying = [i for i in tags + texts if table.is_text(i) and len(table.cells(i)) > 1]
    if not value:
        is_alone = len(numbers) == 1 and varying and (repeats or varying[0] in tags)
        if not (is_stated or is_tagged or is_alone):
            return None
        value = table.named(words.AVERAGE, numbers) or numbers
        if len(value) != 1:
            raise LayoutError("it has a column of tags, but no clear one of values", "set value")
    elif len(value) > 1 and not given["value"] and not (tags or texts or is_stated):
        return None
    tag = given["tag"] or tuple(tags[:1])
    if not tag and stated.tag is None:
        if numbers and numbers != value and not (is_stated or (varying and repeats)):
            return None
        if len(choices := varying or texts) > 1:
            raise LayoutError(f"{table.listed(choices)} could each hold its tags", "set tag")
        tag = tuple(choices)
    if not tag and layout.device is not None and stated.tag is None and not stated.device:
        cells = table.cells(layout.device)
        if len(cells) > 1 and not any(is_engine(cell, table.vessel.engines) for cell in cells):
            tag, layout = (layout.device,), replace(layout, device=None)
    if stated.quality is not None:
        qualities = list(given["quality"])
    own = Value(value[0], time, next(iter(units), None), tuple(qualities))
    unused = [i for i in free if i not in (own.column, own.unit, *tag, *qualities)]
    unused = [i for i in unused if table.keys[i] or table.cells(i)]
    return replace(layout, values=(own,), is_long=True, tag=tag, unused=(*layout.unused, *unused))


def _long_qualities(table: Sampled, free: list[int]) -> list[int]:
    names = table.header.names
    sure = [i for i in free if stem_of(names[i], words.QUALITY) is not None]
    sure += [i for i in free if i not in sure and _is_quality(table, i)]
    vague = [i for i in free if stem_of(names[i], words.STATUS) in ("", "value", "tag", "data")]
    if sure:
        # Words beside a code say the same, and need no scheme.
        sure = [i for i in sure if table.is_text(i)] or sure[:1]
        vague = [i for i in vague if any(map(is_verdict, table.cells(i)))]
    return sorted({*sure, *vague, *table.named(words.DOUBT, free)})


def _wide(
    table: Sampled, free: list[int], sensors: list[int], time_of: dict[int, Time]
) -> tuple[Value, ...]:
    stated, names = table.stated, table.header.names
    units = {table.place(k, "units"): table.place(v, "units") for k, v in stated.units.items()}
    qualities = {
        table.place(name, "qualities"): table.places(own, "qualities")
        for name, own in stated.qualities.items()
    }
    of_rows = table.places(stated.quality or (), "quality")
    row_unit = table.places([stated.unit], "unit")
    taken = {*units.values(), *of_rows, *row_unit, *(i for own in qualities.values() for i in own)}
    free = [i for i in free if i not in taken]
    parts = _positions(table, free)
    taken = {i for column, own in parts.items() for i in own if i != column}
    free = [i for i in free if i not in taken]

    unit_stems = {i: stem for i in free if (stem := _unit_stem(table, i)) is not None}
    stems = {i: stem_of(names[i], _ANY_QUALITY) for i in free if i not in unit_stems}
    marks = {i: stem for i, stem in stems.items() if stem is not None}
    for i in stems.keys() - marks.keys():
        if _is_quality(table, i):
            marks[i] = _stem_by_place(table, i)
    columns = sorted({*free, *sensors} - marks.keys() - unit_stems.keys())
    owners = _Owners(table, columns)
    for i, own in owners.of(unit_stems).items():
        if len(own) != 1:
            raise LayoutError(
                f"{table.listed([i])} looks like units, but not of one column",
                f"set unit or units, {_IF_A_SENSOR}",
            )
        units.setdefault(own[0], i)
    for i, own in owners.of(marks).items():
        if stated.quality is None and _vouches(table, i, marks[i], own):
            qualities |= {column: (*qualities.get(column, ()), i) for column in own}
        else:
            columns.append(i)
    return tuple(
        Value(
            i,
            time_of[i],
            units.get(i, next(iter(row_unit), None)),
            (*of_rows, *qualities.get(i, ())),
            parts.get(i, ()),
        )
        for i in sorted(columns)
    )


def _stem_by_place(table: Sampled, column: int) -> str:
    """Of a column that only its cells give away. Without a name, it is its neighbour's."""
    return table.keys[column] and (less_last_word(table.header.names[column]) or _NOBODY)


def _unit_stem(table: Sampled, column: int) -> str | None:
    stem = stem_of(table.header.names[column], words.UNIT)
    if stem is None:
        return _stem_by_place(table, column) if _is_units(table, column) else None
    return stem if table.is_text(column) and any(map(is_unit, table.cells(column))) else None


class _Owners:
    """The columns of values that a column of units or quality speaks of."""

    def __init__(self, table: Sampled, columns: list[int]) -> None:
        self._header, self._columns = table.header, columns
        self._by_name: dict[tuple[str, str], list[int]] = {}
        for i in columns:
            name = table.header.names[i]
            for key in {table.keys[i], plain(name), stem_of(name, words.VALUE) or ""} - {""}:
                self._by_name.setdefault((table.header.device(i), key), []).append(i)

    def of(self, stems: dict[int, str]) -> dict[int, list[int]]:
        """By its name; else, if that repeats, the column before it; else the whole row."""
        header, found = self._header, {}
        kinds = {i: (header.device(i), re.sub(r"\d", "", key_of(header.names[i]))) for i in stems}
        counts = Counter(kinds.values())
        for i, stem in stems.items():
            device = header.device(i)
            if stem:
                found[i] = self._by_name.get((device, stem), [])
            elif counts[kinds[i]] > 1 or not header.names[i]:
                found[i] = [column for column in self._columns if column < i][-1:]
            else:
                found[i] = [c for c in self._columns if device in ("", header.device(c))]
        return found


def _vouches(table: Sampled, column: int, stem: str, owners: list[int]) -> bool:
    """Whether it tells the quality of values, and not the state of a machine."""
    name, cells = table.header.names[column], table.cells(column)
    is_coded = bool(cells) and all(re.fullmatch(r"-?\d+|0x[\da-fA-F]+", cell) for cell in cells)
    is_sure = _is_quality(table, column) or (is_coded and any(map(is_code, cells)))
    is_named = stem_of(name, words.QUALITY) is not None
    if owners:
        is_said = table.is_text(column) and any(map(is_verdict, cells))
        if is_sure or is_said or is_named or not cells or (is_coded and stem):
            return True
        if is_coded and (table.stated.good or table.keys[column] in words.DOUBT):
            return True
        is_suspect = is_coded
    else:
        is_suspect = _is_quality(table, column) or (is_sure and is_named)
    if is_suspect and table.vessel.quality != "ignore":
        raise LayoutError(
            f"{table.listed([column])} may tell which values are bad",
            f"name it in quality or qualities, {_IF_A_SENSOR}",
        )
    return False


def _positions(table: Sampled, free: list[int]) -> dict[int, tuple[int, ...]]:
    """By its first column, the columns of each position that is not one plain number."""
    names = table.header.names
    axes = {i: axis for i in free if (axis := axis_of(names[i])) and not table.is_text(i)}
    axes |= {
        i: axis
        for i in free
        if (axis := axis_of(names[i])) and any(re.search(r"\d", c) for c in table.columns[i])
    }
    parts: dict[int, tuple[int, ...]] = {}
    for i, axis in axes.items():
        is_finer = re.search(r"(?i)(?<![a-z])(min|sec)|[\[(]['′\"″]", names[i])
        first = next((j for j, own in parts.items() if own[-1] == i - 1 and axes[j] == axis), None)
        if is_finer and first is not None:
            parts[first] += (i,)
        else:
            parts[i] = (i,)
    for i in free:
        side = hemisphere_axis(table.cells(i)) if table.is_text(i) else None
        own = [first for first in parts if axes[first] == side]
        is_named = axis_of(names[i]) or re.search(r"^(ns|ew|we)|hemi", table.keys[i])
        beside = [first for first in own if i in (first - 1, parts[first][-1] + 1)]
        if side and (beside or (own and is_named)) and "wind" not in words_of(names[i]):
            parts[min(beside or own, key=lambda first: abs(first - i))] += (i,)
        elif side and is_named and i - 1 in free and table.has_numbers(i - 1):
            parts[i - 1], axes[i - 1] = (i - 1, i), side
    return {
        i: own
        for i, own in parts.items()
        if own[1:] or 2 * sum(map(is_nmea, table.cells(i))) > len(table.cells(i))
    }
