"""What a tag's brackets say: its unit, how it was sampled, or that it is something else."""

import re

from keelwatch.reading.words import (
    AVERAGE,
    BRACKET,
    STATISTIC,
    brackets,
    is_unit,
    plain,
    spelled_out,
)
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.engine.units import conversion, converts


def without_remarks(tag: str) -> str:
    """Less its unit and words such as `(Avg)`. `(Max)` makes it another tag, and so stays."""

    def kept(bracket: re.Match[str]) -> str:
        is_last = not tag[bracket.end() :].strip()
        is_remark = is_unit(bracket[1]) or plain(bracket[1]) in AVERAGE
        return "" if is_remark or (is_last and plain(bracket[1]) not in STATISTIC) else bracket[0]

    return re.sub(BRACKET, kept, tag).strip() or tag


def _endings(tag: str) -> list[str]:
    """Where a unit may stand outside brackets, the longest first. `PS` may be the port side."""
    bare = re.sub(BRACKET, "", tag).rstrip(" }>")
    ends = [bare[cut.end() :] for cut in re.finditer(r"^|[\s_,:/{<]+", bare)]
    return [end for end in ends if len(end) > 2 or "°" in end or end == "MW"]


def logged_unit(tag: str, given: str | None, stored: str, is_shortened: bool) -> str | None:
    """The unit of a mapped tag, from its name or as `given` elsewhere in the file.

    `is_shortened` says that the tag was mapped without its last bracket, which must then be a unit.
    """
    tag, given = spelled_out(tag), given and spelled_out(given)
    inside = [text for text in brackets(tag) if plain(text) not in AVERAGE]
    # A lone letter is as likely to be a bank or a side.
    named = [text for text in inside if is_unit(text) and (text[1:] or converts(text, stored))]
    named = named or [end for end in _endings(tag) if is_unit(end) and converts(end, stored)][:1]
    if (given or "").strip(" -[]()"):
        for unit in named:
            if converts(unit, stored) and conversion(unit, stored) != conversion(given, stored):
                raise KeelwatchError(f"the file gives both {unit!r} and {given!r} as the unit")
        return given
    fitting = [unit for unit in named if converts(unit, stored)]
    return next(reversed(fitting or named or inside * is_shortened), None)
