"""Blocks of cells, in any layout, become one column of values for each tag."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.config.vessel import Logging
from keelwatch.reading.limits import check_cells
from keelwatch.reading.numbers import decimal_mark, is_text, to_numbers
from keelwatch.reading.order import Order
from keelwatch.reading.quality_codes import BAD_QUALITY, is_good
from keelwatch.reading.source import Source
from keelwatch.reading.tags import plain
from keelwatch.reading.timestamps import Clock
from keelwatch_udfs.engine.errors import KeelwatchError

DAY_MICROSECONDS = 86_400_000_000


@dataclass(frozen=True)
class Series:
    tag: str
    unit: str | None
    numbers: pa.Array
    words: pa.Array | None  # the cells that are not numbers


@dataclass
class Tally:
    rows_read: int = 0
    rows_rejected: int = 0
    rows_duplicate: int = 0
    cells_unreadable: int = 0
    reasons: dict[str, None] = field(default_factory=dict)
    # By tag, day since 1970, and `duplicate_times` or `backward_times`.
    disorder: Counter[tuple[str, int, str]] = field(default_factory=Counter)

    def reject(self, rows: int, reason: str) -> None:
        if rows:
            self.rows_rejected += rows
            self.reasons[reason] = None


class SeriesReader:
    """Reads the sources of one table, which a format may hand over in several parts."""

    def __init__(self, first: Source, own_tag: str, logging: Logging, tally: Tally) -> None:
        self._source, self._layout, self._own_tag = first, first.layout, own_tag
        self._clock, self._quality, self._order = Clock(logging), logging.quality, Order()
        self._owners: dict[int, set[object]] = {i: set() for i in first.layout.owners}
        self._tag_numbers: dict[str, int] = {}
        self.tally = tally

    def continues_with(self, source: Source, own_tag: str) -> bool:
        return (source.layout, own_tag) == (self._layout, self._own_tag)

    def read(self, source: Source) -> Iterator[tuple[pa.Array, list[Series]]]:
        source.decimal = source.decimal or self._source.decimal
        self._source = source
        for block in filter(len, source.blocks):
            times, cells = self._timed_rows([column.combine_chunks() for column in block.columns])
            if len(times):
                self._check_one_owner(cells)
                self._settle_decimal(cells)
                yield (self._wide if self._layout.value is None else self._long)(times, cells)
        for reason, rows in source.rejected.items():
            self.tally.rows_read += rows
            self.tally.reject(rows, reason)

    def _timed_rows(self, cells: list[pa.Array]) -> tuple[pa.Array, list[pa.Array]]:
        stamps = [cells[i] for i in self._layout.time]
        if len(stamps) > 1:
            stamps = [pc.binary_join_element_wise(*(s.cast(pa.string()) for s in stamps), " ")]
        # Long files repeat each time for every tag, and it need only be parsed once.
        runs = pc.run_end_encode(stamps[0])
        lengths = np.diff(runs.run_ends.to_numpy(), prepend=0)
        times = self._clock.to_utc(runs.values)
        if len(times) < len(stamps[0]):
            times = times.take(np.repeat(np.arange(len(times)), lengths))
        self.tally.rows_read += len(times) - times.null_count
        if not times.null_count:
            return times, cells
        self._account_for([column.filter(times.is_null()) for column in cells])
        return times.drop_null(), [column.filter(times.is_valid()) for column in cells]

    def _account_for(self, untimed: list[pa.Array]) -> None:
        """Empty rows and repeats of the header are no loss; other rows without a time are."""
        names = [plain(name) for name in self._layout.names]
        filled = reduce(pc.or_, map(_has_content, untimed))
        for name, column in zip(names, untimed, strict=False):
            if not is_text(column):
                continue
            words = column.filter(pc.match_substring_regex(column, r"^\W*\pL")).unique()
            for word in words.to_pylist():
                if plain(word) == name:
                    filled = pc.and_(filled, pc.not_equal(column, word).fill_null(True))
                elif plain(word) in names:
                    raise KeelwatchError(
                        f"a second header moves the column {word!r}. Split the file at that line"
                    )
        lost = pc.sum(filled).as_py()
        self.tally.rows_read += lost
        self.tally.reject(lost, "times that are unreadable, implausible or lost in a clock change")

    def _check_one_owner(self, cells: list[pa.Array]) -> None:
        for i, seen in self._owners.items():
            seen.update(cells[i].drop_null().unique().to_pylist())
            if len(seen) > 1:
                raise KeelwatchError(
                    f"the column {self._layout.names[i]!r} mixes several ships or engines. Give "
                    "each ship its own folder, and each engine its own tags (ME1 RPM, ME2 RPM)"
                )

    def _settle_decimal(self, cells: list[pa.Array]) -> None:
        text = [cells[i].cast(pa.string()) for i in self._layout.values if is_text(cells[i])]
        if text and self._source.decimal is None:
            self._source.decimal = decimal_mark(pa.concat_arrays(text).unique(), True)

    def _series(self, tag: str, unit: str | None, cells: pa.Array) -> Series:
        kind = cells.type
        if pa.types.is_nested(kind) or pa.types.is_binary(kind):
            raise KeelwatchError(f"the column {tag!r} holds {kind}. Export plain numbers or text")
        if pa.types.is_temporal(kind):
            cells = cells.cast(pa.string())
        if not is_text(cells):
            return Series(tag, unit, to_numbers(cells, "."), None)
        distinct = cells.dictionary_encode()
        numbers = to_numbers(distinct.dictionary, self._source.decimal or ".")
        is_word = pc.and_(numbers.is_null(), _has_content(distinct.dictionary))
        words = pc.if_else(is_word, distinct.dictionary.cast(pa.string()), None)
        return Series(
            tag,
            unit,
            numbers.take(distinct.indices),
            words.take(distinct.indices) if is_word.true_count else None,
        )

    def _count_disorder(
        self, stamps: np.ndarray, tags: np.ndarray, is_tidy: bool, names: list[list[str]]
    ) -> None:
        """`names` has the tags that each number in `tags` stands for."""
        repeated, backward = self._order.faults(stamps, tags, is_tidy)
        self.tally.rows_duplicate += len(repeated)
        for kind, rows in (("duplicate_times", repeated), ("backward_times", backward)):
            keys = stamps[rows] // DAY_MICROSECONDS * len(names) + tags[rows]
            for key, count in zip(*np.unique(keys, return_counts=True), strict=True):
                day, number = divmod(int(key), len(names))
                self.tally.disorder.update({(tag, day, kind): int(count) for tag in names[number]})

    def _wide(self, times: pa.Array, cells: list[pa.Array]) -> tuple[pa.Array, list[Series]]:
        layout, units, series = self._layout, dict(enumerate(self._source.units)), []
        good = {i: self._good(cells[i]) for i in set(layout.qualities.values())}
        for i in layout.values:
            values = cells[i]
            if i in layout.qualities:
                values = pc.if_else(good[layout.qualities[i]], values, None)
                if values.null_count > cells[i].null_count:
                    self.tally.reasons[BAD_QUALITY] = None
            series.append(self._series(layout.names[i] or f"column {i + 1}", units.get(i), values))
        stamps = times.cast(pa.int64()).to_numpy()
        if good:
            has_value = np.any([_is_given(one) for one in series], axis=0)
            is_lost = ~has_value & ~np.all(list(good.values()), axis=0)
            self.tally.reject(int(is_lost.sum()), BAD_QUALITY)
            stamps = stamps[~is_lost]
        if len(stamps):
            is_tidy, one_tag = (
                bool((stamps[1:] > stamps[:-1]).all()),
                np.zeros(len(stamps), np.int8),
            )
            self._count_disorder(stamps, one_tag, is_tidy, [[one.tag for one in series]])
        return times, series

    def _long(self, times: pa.Array, cells: list[pa.Array]) -> tuple[pa.Array, list[Series]]:
        layout, rows = self._layout, len(times)
        tags, tag_of = _codes(cells, layout.tag, self._own_tag, rows)
        row_of_units = dict(enumerate(self._source.units)).get(layout.values[0])
        units, unit_of = _codes(cells, layout.unit, row_of_units, rows)
        tagged = np.array([bool(tag) for tag in tags])[tag_of]
        self.tally.reject(int((~tagged).sum()), "rows without a tag")
        good = True if layout.quality is None else self._good(cells[layout.quality])
        self.tally.reject(int((tagged & ~np.asarray(good)).sum()), BAD_QUALITY)

        instants = times.dictionary_encode()
        instant_of = instants.indices.to_numpy()
        pairs = pa.array(tag_of * len(units) + unit_of).dictionary_encode()
        check_cells(len(instants.dictionary), len(pairs.dictionary))
        kept = np.flatnonzero(tagged & good)
        row_at = np.full((len(pairs.dictionary), len(instants.dictionary)), -1, dtype=np.int32)
        row_at[pairs.indices.to_numpy()[kept], instant_of[kept]] = kept
        if len(kept):
            stamps, known = times.cast(pa.int64()).to_numpy()[kept], self._tag_numbers
            numbers = np.array([known.setdefault(tag or "", len(known)) for tag in tags], np.int32)
            is_tidy = np.count_nonzero(row_at >= 0) == len(kept) and (np.diff(stamps) >= 0).all()
            self._count_disorder(stamps, numbers[tag_of[kept]], bool(is_tidy), [[t] for t in known])
        series = []
        for pair, picks in zip(pairs.dictionary.to_pylist(), row_at, strict=True):
            tag, unit = tags[pair // len(units)], units[pair % len(units)]
            if tag:
                values = cells[layout.values[0]].take(pa.array(picks, mask=picks < 0))
                series.append(self._series(tag, unit, values))
        return instants.dictionary, series

    def _good(self, quality: pa.Array) -> np.ndarray:
        marks, mark_of = _codes([quality], 0, None, len(quality))
        return np.array([is_good(mark, self._quality) for mark in marks])[mark_of]


def _is_given(series: Series) -> np.ndarray:
    given = series.numbers.is_valid()
    return np.asarray(given if series.words is None else pc.or_(given, series.words.is_valid()))


def _has_content(cells: pa.Array) -> pa.Array:
    if not is_text(cells):
        return cells.is_valid()
    return pc.match_substring_regex(cells, r"[^\s\x{a0}]").fill_null(False)


def _codes(
    cells: list[pa.Array], column: int | None, default: str | None, rows: int
) -> tuple[list[str | None], np.ndarray]:
    """A column's distinct texts, and each row's index among them."""
    if column is None:
        return [default], np.zeros(rows, dtype=np.int64)
    encoded = cells[column].dictionary_encode(null_encoding="encode")
    texts = [text and text.strip() for text in encoded.dictionary.cast(pa.string()).to_pylist()]
    return texts, encoded.indices.to_numpy().astype(np.int64)
