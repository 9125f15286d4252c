"""A first config for a ship. Each guess stands as a comment, for a person to check."""

import json
import re

import numpy as np

from keelwatch.reading.inspection.files import Inspection
from keelwatch_udfs.engine import channels as ch

_TEMPERATURE, _PRESSURE = r"temp|\bt\b", r"press|\bp\b"
_OIL, _TURBO = r"\bl ?o\b|lub|\boil", r"\bt ?c\d?\b|turb"
_FUEL, _WATER = r"\bf ?o\b|fuel", r"jacket|\bj?c?f?w\b|cool|\bht\b"
_IN, _AIR = r"\bin(let)?\b|before", r"scav|boost|charge"
# A tag that holds every pattern of a row probably means that channel. The first row to fit wins.
_HINTS = (
    (ch.TURBO_OIL, _TURBO, _OIL, _TEMPERATURE),
    (ch.TURBINE_IN, _TURBO, _IN, _TEMPERATURE),
    (ch.TURBINE_OUT, _TURBO, r"\bout(let)?\b|after", _TEMPERATURE),
    (ch.EXHAUST, r"exh|\begt", r"\d"),
    (ch.PISTON_OIL, r"piston|\bpco\b", r"\d"),
    (ch.COOLING_WATER, r"cyl", _WATER, r"\d"),
    (ch.BOOST, _AIR, _PRESSURE),
    (ch.SCAV_TEMP, _AIR, _TEMPERATURE),
    (ch.FUEL_PRESS, _FUEL, _PRESSURE),
    (ch.FUEL_TEMP, _FUEL, _TEMPERATURE),
    (ch.FUEL_DENSITY, "densit"),
    (ch.FUEL_FLOW, _FUEL, "flow|consum|rate"),
    (ch.OIL_PRESS, _OIL, _PRESSURE),
    (ch.OIL_TEMP, _OIL, _TEMPERATURE),
    (ch.SEA_TEMP, r"\bsea|\bs ?w\b", _TEMPERATURE),
    (ch.INTAKE_TEMP, "ambient|intake", _TEMPERATURE),
    (ch.JACKET_IN, _WATER, _IN, _TEMPERATURE),
    (ch.JACKET_OUT, _WATER, _TEMPERATURE),
    (ch.SPEED, r"\bsog\b|ground|knots"),
    (ch.RPM, r"rpm|engine speed|revol"),
    (ch.PITCH, "pitch"),
    (ch.POWER, r"power|\bkw\b|kilowatt"),
    (ch.LOAD, "load"),
    (ch.LATITUDE, r"\blat"),
    (ch.LONGITUDE, r"\blon"),
)
_NAMING_AN_ENGINE = r"\b(m ?e|a ?e|d ?g|engine) ?\d\b"


def guess_channel(tag: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])", " ", tag)
    words = re.sub(_NAMING_AN_ENGINE, "", re.sub(r"[\W_]+", " ", spaced).lower())
    for name, *patterns in _HINTS:
        if all(re.search(pattern, words) for pattern in patterns):
            if name not in ch.FAMILIES:
                return name
            return f"cyl{int(re.findall('[0-9]+', words)[-1]) or 1}_{name}"
    return None


def _quoted(text: str) -> str:
    """JSON's strings are YAML's too, once characters that YAML takes for line ends are escaped."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def starter_config(found: Inspection) -> str:
    vessel, tags = found.config.vessel(found.vessel_id), found.tags()
    lines = [
        "# Lines that start with # are guesses or questions. Check each, then remove its #.",
        "vessels:",
        f"  {_quoted(found.vessel_id)}:",
        f"    profile: {_quoted(vessel.profile)}  # two_stroke, constant_speed or generic",
        f"    time_zone: {vessel.time_zone}  # of times that do not state their own",
    ]
    for setting, choices in found.needs.items():
        lines.append(
            f"    # {setting}: {_quoted(choices[0])}  # needed; or {', '.join(choices[1:])}"
        )
    if hold := _hold_minutes(found):
        lines.append(f"    # hold: {hold}min  # if values are logged only when they change")
    open_tags = {
        row["tag"]: guess_channel(f"{row['tag']} {row['unit'] or ''}")
        for row in tags
        if row["values"] and not row["channel"]
    }
    if open_tags:
        lines += [
            "    # For several engines, put each one's tags under engines: <id>: tags:",
            "    tags:",
        ]
    for tag, guess in open_tags.items():
        lines.append(f"      # {_quoted(tag)}: {guess or 'CHANNEL'}")
    return "\n".join(lines) + "\n"


def _hold_minutes(found: Inspection) -> int | None:
    """Uneven gaps suggest logging on change, and the longest is then the heartbeat."""
    spans = [
        np.quantile(seen.gaps, [0.25, 0.95]) for seen in found.seen.values() if len(seen.gaps) > 10
    ]
    uneven = [long for short, long in spans if long > 3 * short]
    return int(np.ceil(2 * max(uneven) / 60)) if 3 * len(uneven) > len(spans) else None
