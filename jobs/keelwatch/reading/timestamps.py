"""Timestamps as loggers and spreadsheets spell them, turned into UTC."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from keelwatch.config.vessel import Logging
from keelwatch_udfs.engine.errors import KeelwatchError, NeedsSettingError

UTC_TIME = pa.timestamp("us", tz="UTC")
EARLIEST = datetime(1995, 1, 1, tzinfo=UTC)
FURTHEST_AHEAD = timedelta(days=2)

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = (
    r"(?:[t ,_]+(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt)?(?P<offset> ?[+-]\d\d(?::?\d\d)?)?)?"
)
_SPELLED = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})[-/., ]+(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+"
    rf"(?P<c>\d{{1,4}})\.?{_CLOCK}$"
)
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)[t _]?(\d\d):?(\d\d):?(\d\d)(z?)$"
_COMPACT_DAY = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)$"
_EPOCH = r"^(\d{9,10}|\d{12,13}|\d{15,16}|\d{18,19})([.,]\d+)?$"
_SERIAL = r"^[3-6]\d{4}([.,]\d+)?$"  # a spreadsheet's days since 1900


def is_timestamp(cell: str, serial: bool = False) -> bool:
    """Whether a cell is spelled like a time. A bare day number counts only with `serial`."""
    patterns = [_SPELLED, _COMPACT, _COMPACT_DAY, _EPOCH] + ([_SERIAL] if serial else [])
    text = " ".join(cell.lower().split()).lstrip("'")
    return any(re.match(pattern, text) for pattern in patterns)


class Clock:
    """Reads one file's times, block by block, keeping the date order that it has shown."""

    def __init__(self, logging: Logging) -> None:
        self.zone = logging.time_zone
        self.order = logging.date_order

    def to_utc(self, cells: pa.Array) -> pa.Array:
        """UTC microseconds. Null where a cell is no time, or one that no ship's clock shows."""
        if pa.types.is_date(cells.type):
            cells = cells.cast(pa.timestamp("s"))
        times = self._typed(cells) if pa.types.is_timestamp(cells.type) else self._text(cells)
        plausible = pc.and_(
            pc.greater_equal(times, EARLIEST), pc.less(times, datetime.now(UTC) + FURTHEST_AHEAD)
        )
        return pc.if_else(plausible, times, None)

    def _typed(self, times: pa.Array) -> pa.Array:
        if times.type.tz is None and self.zone != "UTC":
            times = pa.array(self._localised(pd.DatetimeIndex(times.to_pandas())))
        return times.cast(UTC_TIME, safe=False)

    def _localised(self, local: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """When clocks go back, the order of the rows tells the repeated hour's passes apart."""
        as_summer, as_winter = (
            local.tz_localize(self.zone, ambiguous=np.full(len(local), summer), nonexistent="NaT")
            for summer in (True, False)
        )
        repeated = np.flatnonzero(as_summer.as_unit("us").asi8 != as_winter.as_unit("us").asi8)
        clock = pd.Series(local[repeated])
        night = clock.dt.date
        went_back = clock.groupby(night).diff() < pd.Timedelta(0)
        undecided = went_back.groupby(night).transform("sum") != 1
        second_pass = np.zeros(len(local), dtype=bool)
        second_pass[repeated] = went_back.groupby(night).cumsum() > 0
        unknown = np.zeros(len(local), dtype=bool)
        unknown[repeated] = undecided
        return as_summer.where(~second_pass, as_winter).where(~unknown)

    def _text(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_floating(cells.type):
            return self._numbers(cells.to_numpy(zero_copy_only=False))
        cells = cells.cast(pa.string())
        for iso in (pa.timestamp("ns"), pa.timestamp("ns", tz="UTC")):
            try:
                cells.slice(0, 1).cast(iso)  # failing on a whole block is slow
                return self._typed(cells.cast(iso))
            except pa.ArrowInvalid:
                continue
        text = pc.replace_substring_regex(pc.utf8_lower(cells), r"[\s\x{a0}\x{202f}]+", " ")
        text = pc.utf8_trim(text, " '")
        text = pc.replace_substring_regex(text, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
        text = pc.replace_substring_regex(text, _COMPACT_DAY, r"\1-\2-\3")
        numeric = pc.if_else(pc.match_substring_regex(text, f"{_EPOCH}|{_SERIAL}"), text, None)
        numbers = pc.replace_substring(numeric, ",", ".").cast(pa.float64())
        return pc.coalesce(
            self._spelled(text), self._numbers(numbers.to_numpy(zero_copy_only=False))
        )

    def _numbers(self, numbers: np.ndarray) -> pa.Array:
        """Seconds, or thousandths of them, since 1970; or a spreadsheet's local day number."""
        per_unit = np.select([numbers < 1e11, numbers < 1e14, numbers < 1e17], [1e6, 1e3, 1], 1e-3)
        serial = (numbers > 3e4) & (numbers < 7e4)
        micros = np.where(serial, np.round((numbers - 25_569) * 86_400) * 1e6, numbers * per_unit)
        unreadable = ~(np.abs(micros) < 9e15)
        times = pa.array(np.where(unreadable, 0, micros).round().astype(np.int64), mask=unreadable)
        local = self._typed(times.cast(pa.timestamp("us")))
        return pc.if_else(serial, local, times.cast(UTC_TIME))

    def _spelled(self, text: pa.Array) -> pa.Array:
        parts = pc.extract_regex(text, _SPELLED)
        field = dict(zip([f.name for f in parts.type], parts.flatten(), strict=True))
        year, month, day = self._calendar(text, field["a"], field["b"], field["c"])
        hour, minute = (np.nan_to_num(_number(field[name])) for name in ("hour", "minute"))
        second = np.nan_to_num(_number(pc.replace_substring(field["second"], ",", ".")))
        hour = np.where(_has(field["half"], "m"), hour % 12 + 12 * _has(field["half"], "p"), hour)
        seconds = np.where(
            (hour <= 24) & (minute < 60) & (second < 61), hour * 3600 + minute * 60 + second, np.nan
        )
        year = np.where(year < 100, year + 2000, np.where(year < 2200, year, np.nan))
        dates = pd.to_datetime({"year": year, "month": month, "day": day}, errors="coerce")
        clock = dates + pd.to_timedelta(np.round(seconds * 1e6), unit="us")

        offset = pc.replace_substring_regex(field["offset"], r"^ ?[+-](\d\d):?(\d\d)?$", r"\1.\2")
        hours = np.nan_to_num(_number(offset))
        minutes = (hours // 1 * 60 + np.round(hours % 1 * 100)) * (
            1 - 2 * _has(field["offset"], "-")
        )
        stated = pa.array(clock - pd.to_timedelta(minutes, unit="m")).cast(UTC_TIME, safe=False)
        has_zone = _has(field["zone"], ".") | _has(field["offset"], ".")
        return pc.if_else(has_zone, stated, self._typed(pa.array(clock)))

    def _calendar(
        self, text: pa.Array, first: pa.Array, second: pa.Array, third: pa.Array
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        a, b, c = _number(first), _number(second), _number(third)
        named_a, named_b = _month(first), _month(second)
        year_first = (a > 31) | _has(first, r"^\d{4}$")
        in_figures = ~year_first & np.isfinite(a) & np.isfinite(b)
        self._settle_order(
            text, in_figures & (b > 12), in_figures & (a > 12), in_figures & (a != b)
        )
        month_first = np.isfinite(named_a) | (in_figures & (self.order == "month_first"))
        a, b = np.fmax(a, named_a), np.fmax(b, named_b)
        day = np.where(year_first, c, np.where(month_first, b, a))
        return np.where(year_first, a, c), np.where(month_first, a, b), day

    def _settle_order(
        self, text: pa.Array, month_first: np.ndarray, day_first: np.ndarray, matters: np.ndarray
    ) -> None:
        if self.order is None and month_first.any() != day_first.any():
            self.order = "day_first" if day_first.any() else "month_first"
        if self.order is None and matters.any():
            example = text[int(matters.argmax())].as_py()
            cause = f"the date in {example!r} could be day first or month first"
            raise NeedsSettingError(cause, "date_order", ("day_first", "month_first"))
        against = month_first if self.order == "day_first" else day_first
        if against.any():
            raise KeelwatchError(
                f"the date in {text[int(against.argmax())].as_py()!r} is not {self.order}. "
                "Use one date order in the file, and check date_order in the config"
            )


def _has(text: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(text, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _number(text: pa.Array) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(text, r"^\d"), text, None)
    return digits.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _month(text: pa.Array) -> np.ndarray:
    index = pc.index_in(pc.utf8_slice_codeunits(text, 0, 3), pa.array(_MONTHS))
    return index.cast(pa.float64()).to_numpy(zero_copy_only=False) + 1
