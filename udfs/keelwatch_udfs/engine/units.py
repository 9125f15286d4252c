"""The units that channels are stored in, and conversions from what ships log."""

import re
from functools import lru_cache
from typing import NamedTuple

from keelwatch_udfs.engine.errors import KeelwatchError


class Conversion(NamedTuple):
    scale: float = 1.0
    offset: float = 0.0


_SAME = Conversion()
# Spellings are in the form that `_plain` gives.
_SPELLINGS: dict[str, dict[str, Conversion]] = {
    "°C": {
        "c degc celsius cel degreesc degreescelsius ℃ degreec degcelsius gradc oc": _SAME,
        "f degf fahrenheit degreesf ℉": Conversion(5 / 9, -160 / 9),
        "k kelvin degk": Conversion(1, -273.15),
    },
    "bar": {
        "bar barg bars": _SAME,
        "bara": Conversion(1, -1.01325),
        "dbar": Conversion(0.1),
        "mbar hpa": Conversion(1e-3),
        "pa": Conversion(1e-5),
        "kpa": Conversion(0.01),
        "mpa": Conversion(10),
        "kgf/cm2 kg/cm2 kp/cm2": Conversion(0.980665),
        "psi psig": Conversion(0.0689475729),
    },
    "kn": {
        "kn kt kts knot knots": _SAME,
        "km/h km/hr kph kmh": Conversion(1 / 1.852),
        "m/s": Conversion(3.6 / 1.852),
    },
    "rpm": {"rpm r/min rev/min 1/min min-1 u/min o/min": _SAME},
    "%": {"% pct percent": _SAME},
    "kW": {
        "kw kilowatt": _SAME,
        "w watt": Conversion(1e-3),
        "mw megawatt": Conversion(1e3),
        "hp bhp": Conversion(0.7457),
    },
    "l/h": {
        "l/h l/hr lph ltr/h ltr/hr liter/h litre/h": _SAME,
        "l/min": Conversion(60),
        "gal/h gal/hr gph": Conversion(3.785411784),  # US
        "m3/h m3/hr": Conversion(1e3),
    },
    "l": {"l ltr litre liter litres liters": _SAME, "m3": Conversion(1e3)},
    "kg/m³": {"kg/m3": _SAME, "kg/l g/cm3 t/m3": Conversion(1e3)},
    "kg/h": {
        "kg/h kg/hr kgh kgph": _SAME,
        "t/h": Conversion(1e3),
        "t/d t/day mt/day": Conversion(1e3 / 24),
        "kg/min": Conversion(60),
        "kg/s": Conversion(3600),
    },
    "kg": {"kg": _SAME, "t": Conversion(1e3)},
    "kNm": {"knm": _SAME, "nm": Conversion(1e-3)},
    "mg/l": {"mg/l mg/ltr": _SAME},
    "mbar": {
        "mbar hpa": _SAME,
        "mmwc mmh2o mmaq mmwg": Conversion(0.0980665),
        "pa": Conversion(0.01),
        "kpa": Conversion(10),
        "bar": Conversion(1e3),
        "mpa": Conversion(1e4),
        "psi": Conversion(68.9475729),
    },
    "deg": {"deg degree degrees degn dege": _SAME},
}


def _plain(unit: str) -> str:
    plain = re.sub(r"[\s.^()\[\]]", "", unit.casefold())
    return plain.translate(str.maketrans({"°": "deg", "º": "deg", "²": "2", "³": "3"}))


@lru_cache(maxsize=1024)
def conversion(logged: str | None, stored: str) -> Conversion:
    """How to turn a value in the logged unit into the stored unit."""
    if not logged or not stored or _plain(logged) in (_plain(stored), "", "-"):
        return _SAME
    known = _SPELLINGS.get(stored, {})
    for spellings, found in known.items():
        if _plain(logged) in spellings.split():
            return found
    examples = ", ".join(spellings.split()[0] for spellings in known) or stored
    raise KeelwatchError(f"the unit {logged!r} does not convert to {stored} (known: {examples})")


def converts(logged: str | None, stored: str) -> bool:
    try:
        conversion(logged, stored)
    except KeelwatchError:
        return False
    return True


def unit_spellings() -> list[str]:
    return [unit for known in _SPELLINGS.values() for units in known for unit in units.split()]


@lru_cache(maxsize=1024)
def stored_units(logged: str) -> list[str]:
    """Those that a logged unit converts to."""
    return [unit for unit, known in _SPELLINGS.items() if _plain(logged) in " ".join(known).split()]
