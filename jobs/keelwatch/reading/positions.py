"""Latitudes and longitudes as navigators write them."""

import re

import pyarrow as pa

from keelwatch.reading.words import words_of

LATITUDE, LONGITUDE = "latitude_deg", "longitude_deg"
_NAMES = dict.fromkeys(("lat", "latitude", "breite", "latitud"), LATITUDE) | dict.fromkeys(
    ("lon", "long", "lng", "longitude", "longitud"), LONGITUDE
)
_SIDES = {LATITUDE: ("n", "s", "north", "south"), LONGITUDE: ("e", "w", "east", "west")}
_LIMITS = {LATITUDE: 90, LONGITUDE: 180}
_PART = r"\d+(?:[.,]\d+)?"
_POSITION = re.compile(
    rf"(?P<before>[a-z]+)? ?(?P<sign>[+\-−])? ?(?P<degrees>{_PART})(?: ?deg)?[°º˚d:\- ]*"
    rf"(?:(?<![\d.,])(?P<minutes>{_PART})['′’m:\- ]*(?:(?<![\d.,])(?P<seconds>{_PART})[\"″”' ]*)?)?"
    r",? ?(?P<after>[a-z]+)?"
)


def axis_of(name: str) -> str | None:
    words = words_of(name)
    if "long" in words and {"term", "stroke", "time"} & set(words):
        return None
    return next((_NAMES[word] for word in words if word in _NAMES), None)


def hemisphere_axis(cells: list[str]) -> str | None:
    letters = {cell.casefold() for cell in cells}
    return next((axis for axis, sides in _SIDES.items() if letters <= set(sides)), None)


def to_degrees(cells: pa.Array, axis: str) -> pa.Array:
    """Null for whatever is no position on this axis."""
    found = [_POSITION.fullmatch((cell or "").strip().casefold()) for cell in cells.to_pylist()]
    # NMEA writes 5° 15' as 0515.000, and a spreadsheet drops its zeros.
    is_nmea = any(
        re.match(r"\d{4,5}[.,]", match["degrees"]) and not match["minutes"]
        for match in filter(None, found)
    ) or any(
        match["after"] and not match["minutes"] and _number(match["degrees"]) > _LIMITS[axis]
        for match in filter(None, found)
    )
    return pa.array([match and _degrees(match, axis, is_nmea) for match in found], pa.float64())


def _number(text: str | None) -> float:
    return float((text or "0").replace(",", "."))


def _degrees(match: re.Match[str], axis: str, is_nmea: bool) -> float | None:
    degrees, minutes, seconds = (_number(match[part]) for part in ("degrees", "minutes", "seconds"))
    if is_nmea and not match["minutes"]:
        degrees, minutes = divmod(degrees, 100)
    side, is_negative = match["before"] or match["after"], match["sign"] in ("-", "−")
    if side and (side not in _SIDES[axis] or (is_negative and side[0] in "ne")):
        return None
    if max(minutes, seconds) >= 60 or (match["minutes"] and degrees % 1):
        return None
    size = degrees + minutes / 60 + seconds / 3600
    return -size if is_negative or (side and side[0] in "sw") else size
