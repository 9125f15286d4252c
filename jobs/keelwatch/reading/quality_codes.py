"""Whether a logger vouches for a value. One number is good in one scheme and bad in another."""

from functools import lru_cache

from keelwatch_udfs.engine.errors import KeelwatchError, NeedsSettingError

BAD_QUALITY = "values of bad quality"


@lru_cache(4096)
def is_good(mark: str | None, scheme: str | None) -> bool:
    mark = (mark or "").strip().casefold() or "good"
    # A and V are IEC 61162's words for valid and void.
    if scheme == "ignore" or mark == "a" or mark.startswith(("good", "ok", "valid", "true")):
        return True
    if mark == "v" or mark.startswith(("bad", "uncertain", "invalid", "false")):
        return False
    if scheme is None:
        cause = f"the quality code {mark!r} means different things on different systems"
        raise NeedsSettingError(cause, "quality", ("opc_ua", "opc_da", "ignore"))
    try:
        code = int(mark, 16 if mark.startswith("0x") else 10)
    except ValueError:
        raise KeelwatchError(
            f"{mark!r} is not a quality code of {scheme}. Check quality for this vessel"
        ) from None
    return code & 0xC0 == 0xC0 if scheme == "opc_da" else code >> 30 == 0
