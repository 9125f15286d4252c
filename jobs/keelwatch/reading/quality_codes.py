"""Whether a logger vouches for a value. One number is good in one scheme and bad in another."""

import re
from functools import lru_cache

from keelwatch.reading.layout import LayoutError
from keelwatch_udfs.engine.errors import NeedsSettingError

BAD_QUALITY = "values of bad quality"
_PRAISE = r"good.*|valid(?!at).*|gut|gültig|god|goed|bon|bonne|buen[oa]|buon[oa]|양호|良好?"
# A and V are IEC 61162's words for valid and void.
_GOOD = re.compile(rf"{_PRAISE}|ok.*|true|yes|a|normal|정상|正常")
_BAD = re.compile(
    r"(bad|uncertain|invalid|questionable|suspect|doubtful|stale|fail|fault|err|timeout|comm"
    r"|offline|unknown|unavailable|missing|substitut|schlecht|ungültig|unsicher|dårlig|slecht"
    r"|mauvais).*|not?[ _].*|not(good|ok|valid|connected|available)|#?n/?a|nan|null|none|nok|no"
    r"|false|v|mal[oa]|불량|不良|異常|异常"
)


def tells_quality(cells: list[str]) -> bool:
    """Of a column's distinct cells. A lost sensor says `Bad` too, and a pump may be `OK`."""
    marks = [cell.casefold() for cell in cells]
    is_doubted = any(re.match(r"bad|#?n/a|invalid|uncertain", mark) for mark in marks)
    is_praised = any(re.fullmatch(_PRAISE, mark) for mark in marks) or (
        "ok" in marks and is_doubted
    )
    return is_praised and is_mostly_verdicts(cells)


def is_mostly_verdicts(cells: list[str]) -> bool:
    telling = [cell for cell in cells if cell.casefold() not in ("true", "false", "nan", "null")]
    return 2 * sum(map(is_verdict, telling)) >= max(1, len(cells))


def is_verdict(cell: str) -> bool:
    """A word that could hardly be said of a machine's mode, or be a unit."""
    mark = cell.casefold()
    is_vague = mark in ("a", "v", "yes", "no", "normal", "none") or mark.startswith(("off", "no "))
    return not is_vague and bool(_GOOD.fullmatch(mark) or _BAD.fullmatch(mark))


def is_code(cell: str) -> bool:
    """A number that only OPC would write: DA's good, or one of UA's uncertain and bad."""
    return cell == "192" or bool(re.fullmatch(r"0x[48][\da-fA-F]{7}|[12]\d{9}", cell))


def is_denial(mark: str | None) -> bool:
    """In a column such as `Questionable`, where a no is good."""
    return (mark or "").strip().casefold() in ("", "0", "false", "no")


@lru_cache(4096)
def is_good(mark: str | None, scheme: str | None, good: tuple[str, ...] | None = None) -> bool:
    """`good` lists every good mark, where the config does."""
    mark = (mark or "").strip().casefold()
    if good is not None:
        return mark in (one.casefold() for one in good)
    if scheme == "ignore" or not mark or _GOOD.fullmatch(mark):
        return True
    if _BAD.fullmatch(mark):
        return False
    # No OPC server writes a 1, and as a flag it may mean either.
    if not re.fullmatch(r"-?\d+|0x[\da-f]+", mark) or (mark == "1" and scheme != "opc_da"):
        raise LayoutError(
            f"the quality {mark!r} is not known to be good or bad", "list the good ones in good"
        )
    if scheme is None:
        cause = f"the quality code {mark!r} means different things on different systems"
        raise NeedsSettingError(cause, "quality", ("opc_ua", "opc_da", "ignore"))
    code = int(mark, 16 if mark.startswith("0x") else 10)
    return code & 0xC0 == 0xC0 if scheme == "opc_da" else code >> 30 == 0
