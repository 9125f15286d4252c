"""What a tag's brackets say: its unit, how it was sampled, or that it is something else."""

import re

from keelwatch.reading.words import AVERAGE, BRACKET, STATISTIC, brackets, is_unit, plain
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.engine.units import conversion, converts


def without_remarks(tag: str) -> str:
    """Less its unit and words such as `(Avg)`. `(Max)` makes it another tag, and so stays."""

    def kept(bracket: re.Match[str]) -> str:
        is_last = not tag[bracket.end() :].strip()
        is_remark = is_unit(bracket[1]) or plain(bracket[1]) in AVERAGE
        return "" if is_remark or (is_last and plain(bracket[1]) not in STATISTIC) else bracket[0]

    return re.sub(BRACKET, kept, tag).strip() or tag


def logged_unit(tag: str, given: str | None, stored: str, is_shortened: bool) -> str | None:
    """The unit of a mapped tag, from its name or as `given` elsewhere in the file.

    `is_shortened` says that the tag was mapped without its last bracket, which must then be a unit.
    """
    inside = [text for text in brackets(tag) if plain(text) not in AVERAGE]
    last_word = re.split(r"[\s_,]+", tag.strip())[-1]
    # A lone letter is as likely to be a bank or a side.
    named = [text for text in inside if is_unit(text) and (text[1:] or converts(text, stored))]
    if not inside and (len(last_word) > 2 or "°" in last_word) and is_unit(last_word):
        named = [last_word] * converts(last_word, stored)
    if (given or "").strip(" -[]()"):
        for unit in named:
            if converts(unit, stored) and conversion(unit, stored) != conversion(given, stored):
                raise KeelwatchError(f"the file gives both {unit!r} and {given!r} as the unit")
        return given
    fitting = [unit for unit in named if converts(unit, stored)]
    return next(reversed(fitting or named or inside * is_shortened), None)
