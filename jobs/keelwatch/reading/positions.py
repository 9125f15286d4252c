"""Latitudes and longitudes as navigators write them."""

import re
import unicodedata

import pyarrow as pa

from keelwatch.reading.words import key_of, words_of

LATITUDE, LONGITUDE = "latitude_deg", "longitude_deg"
_NAMES = dict.fromkeys(("lat", "latitude", "breite", "latitud"), LATITUDE) | dict.fromkeys(
    ("lon", "long", "lng", "longitude", "longitud"), LONGITUDE
)
_SIDES = {LATITUDE: ("n", "s", "north", "south"), LONGITUDE: ("e", "w", "east", "west")}
_LIMITS = {LATITUDE: 90, LONGITUDE: 180}
_PART = r"\d+(?:[.,]\d+)?"
_POSITION = re.compile(
    rf"(?P<before>[a-z]+)? ?(?P<sign>[+\-−])? ?(?P<degrees>{_PART})(?: ?deg)?[°o\u030ad:\- ]*"
    rf"(?:(?<![\d.,])(?P<minutes>{_PART})['′’m:\- ]*(?:(?<![\d.,])(?P<seconds>{_PART})[\"′”' ]*)?)?"
    r",? ?(?P<after>[a-z]+)?"
)


def axis_of(name: str) -> str | None:
    words = words_of(name)
    if "long" in words and set(words) - {"long", "gps", "pos", "position", "deg", "min", "sec"}:
        return None
    return next((_NAMES[word] for word in words if word in _NAMES), None)


def names_hemisphere(name: str) -> bool:
    return bool(axis_of(name) or re.search(r"^(gps)?(ns|ew|we$)|hemi", key_of(name)))


def hemisphere_axis(cells: list[str]) -> str | None:
    letters = {cell.casefold() for cell in cells}
    return next((axis for axis, sides in _SIDES.items() if letters <= set(sides)), None)


def to_degrees(cells: pa.Array, axis: str) -> pa.Array:
    """Null for whatever is no position on this axis."""
    texts = [_signed(unicodedata.normalize("NFKC", cell or "")) for cell in cells.to_pylist()]
    found = [_POSITION.fullmatch(text) for text in texts]
    figures = [match for match in found if match and _number(match["degrees"])]
    in_nmea = 2 * sum(_is_nmea(match, axis) for match in figures) > len(figures)
    return pa.array([match and _degrees(match, axis, in_nmea) for match in found], pa.float64())


def _signed(cell: str) -> str:
    """With a spreadsheet's `(5.25)`, `5.25-` and `5e-05` as plain numbers."""
    text = re.sub(r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2", cell.strip().casefold())
    is_scientific = re.fullmatch(rf"[+-]?{_PART}e[+-]?\d\d?", text)
    return f"{_number(text):.12f}" if is_scientific else text


def is_nmea(cell: str) -> bool:
    """NMEA writes 5° 15' as 0515.000. Nines stand for a lost signal."""
    return bool(re.match(r"-?(?!9999)\d{4,5}[.,]", cell))


def _is_nmea(match: re.Match[str], axis: str) -> bool:
    """A spreadsheet drops the zeros in front."""
    is_too_far = match["after"] and _number(match["degrees"]) > _LIMITS[axis]
    return not match["minutes"] and bool(is_too_far or is_nmea(match["degrees"]))


def _number(text: str | None) -> float:
    return float((text or "0").replace(",", "."))


def _degrees(match: re.Match[str], axis: str, in_nmea: bool) -> float | None:
    degrees, minutes, seconds = (_number(match[part]) for part in ("degrees", "minutes", "seconds"))
    if in_nmea and not match["minutes"]:
        degrees, minutes = divmod(degrees, 100)
    side, is_negative = match["before"] or match["after"], match["sign"] in ("-", "−")
    if side and (side not in _SIDES[axis] or (is_negative and side[0] in "ne")):
        return None
    if max(minutes, seconds) >= 60 or (match["minutes"] and degrees % 1):
        return None
    size = degrees + minutes / 60 + seconds / 3600
    return -size if is_negative or (side and side[0] in "sw") else size
