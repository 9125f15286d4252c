"""Writing a sensor's tag as one maker would. The makers are made up."""

import re
from collections import Counter

from keelwatch_udfs.simulation import tags
from keelwatch_udfs.simulation.parts import Part
from keelwatch_udfs.simulation.sensors import SENSORS
from keelwatch_udfs.simulation.ship import Engine, Ship, Style
from keelwatch_udfs.simulation.signals import Stream, generator
from keelwatch_udfs.simulation.words import ON_A_FOUR_STROKE, PHRASES, SPELLINGS

MAKERS_STYLES: tuple[Style, ...] = ("dotted", "instrument", "camel", "terse", "snake")
TYPING_MISTAKE_CHANCE = 0.015

_SPELLING_COLUMN = {"dotted": 0, "terse": 2}
# A ship keeps to one of its style's sets of units. A converted unit is always in the tag.
_UNIT_SETS: dict[str, list[dict[str, str]]] = {
    "dotted": [{"bar": "MPa", "mbar": "mmWC"}, {"bar": "MPa", "mbar": "kPa", "kg/h": "t/h"}],
    "instrument": [{}, {"bar": "kPa"}, {"bar": "kPa", "°C": "°F"}],
    "snake": [{}, {"bar": "kPa"}],
}
_INSTRUMENT_LETTERS = {
    "°C": "TE",
    "bar": "PT",
    "mbar": "PT",
    "rpm": "ST",
    "l/h": "FT",
    "kg/h": "FT",
}


class TagWriter:
    """One ship's habits of naming. Its tags depend on the order in which they are asked for."""

    def __init__(self, ship: Ship) -> None:
        self._ship = ship
        self._rng = rng = generator(ship.seed, Stream.TAGS)
        column = _SPELLING_COLUMN.get(ship.style, 1)
        choices = {word: spellings[column].split("|") for word, spellings in SPELLINGS.items()}
        self._spelling = {word: ways[rng.integers(len(ways))] for word, ways in choices.items()}
        unit_sets = _UNIT_SETS.get(ship.style, [{}])
        self._units = unit_sets[rng.integers(len(unit_sets))]
        self._states_every_unit = ship.style == "instrument" or rng.random() < 0.5
        self._names_sides = rng.random() < 0.6
        self._codes: Counter[int] = Counter()

    def write(
        self, engine: Engine | None, family: str, part: Part | None
    ) -> tuple[str, str | None]:
        """The tag, and the unit that it is logged in."""
        own_unit = SENSORS[family].unit
        if self._ship.style == "default":
            return _default_tag(engine, family, part), own_unit
        unit = self._units.get(own_unit or "", own_unit)
        names = self._engine_name(engine), self._part_name(part), self._phrase(engine, family)
        bracket = unit if unit != own_unit or self._states_every_unit else None
        match self._ship.style:
            case "dotted":
                tag = " ".join(names).upper().replace("NO.", "No.") + _after(" ({})", bracket)
            case "instrument":
                words = " ".join(map(_capitalised, f"{names[0]} {names[2]} {names[1]}".split()))
                tag = f"{self._code(engine, own_unit)} {words}" + _after(" [{}]", bracket)
            case "camel":
                tag = "/".join(_camel_case(name) for name in names if name)
            case "snake":
                path = ".".join(name.lower().replace(" ", "_") for name in names if name)
                tag = path + _after(" [{}]", bracket)
            case _:
                tag = "_".join(" ".join(names).upper().split())
        return " ".join(tag.split()), unit

    def _spelled(self, word: str) -> str:
        return self._spelling.get(word, word)

    def _engine_name(self, engine: Engine | None) -> str:
        if engine is None:
            return ""
        name = self._spelled("generator" if engine.is_generator else "main_engine")
        sisters = [e for e in self._ship.engines if e.is_generator == engine.is_generator]
        if len(sisters) == 1 and not engine.is_generator:
            return name
        if len(sisters) == 2 and not engine.is_generator and self._names_sides:
            return f"{name} {self._spelled(('port', 'starboard')[sisters.index(engine)])}"
        return self._numbered(name, engine.engine_id[2:])

    def _part_name(self, part: Part | None) -> str:
        return self._numbered(self._spelled(part.kind), part.name) if part else ""

    def _numbered(self, name: str, number: str) -> str:
        if self._ship.style == "dotted" and number.isdigit():
            return f"No.{number} {name}"
        is_joined = self._ship.style == "terse" and number.isdigit()
        return name + number if is_joined else f"{name} {number}".strip()

    def _phrase(self, engine: Engine | None, family: str) -> str:
        words = PHRASES[family].split()
        if engine and not engine.is_two_stroke:
            words = [ON_A_FOUR_STROKE.get(word, word) for word in words]
        phrase = " ".join(map(self._spelled, words))
        if self._ship.style == "terse" and family == "exhaust_temp_c":
            phrase = "EGT" if self._spelled("temperature") == "T" else phrase
        elif self._ship.style == "instrument" and family.startswith("turbine"):
            # The part comes last in this style, and reads "before TC 1".
            side = "before" if "inlet" in words else "after"
            phrase = f"{self._spelled('exhaust_gas')} {self._spelled('temperature')} {side}"
        return self._mistyped(phrase) if self._rng.random() < TYPING_MISTAKE_CHANCE else phrase

    def _mistyped(self, phrase: str) -> str:
        """Its longest word loses a letter or has two swapped, if that leaves it legible."""
        word = max(re.findall(r"[A-Za-z]+", phrase), key=len)
        if len(word) < 5:
            return phrase
        at = int(self._rng.integers(1, len(word) - 2))
        kept = word[at] if self._rng.random() < 0.5 else ""
        return phrase.replace(word, word[:at] + word[at + 1] + kept + word[at + 2 :], 1)

    def _code(self, engine: Engine | None, unit: str | None) -> str:
        block = self._ship.engines.index(engine) + 4 if engine else 1
        self._codes[block] += 1
        return f"{_INSTRUMENT_LETTERS.get(unit or '', 'XT')}{block}{self._codes[block]:02}"


def _default_tag(engine: Engine | None, family: str, part: Part | None) -> str:
    """A sensor that has no default tag goes by its channel's name."""
    if engine is None:
        return tags.SHIP_TAGS.get(family, family)
    words = (tags.ENGINE_TAGS | tags.PITCH_DRIVE_TAGS).get(family)
    if part and part.name:
        words = words.format(part.name) if words and "{}" in words else part.channel(family)
    return f"{engine.engine_id} {words or family}"


def _after(pattern: str, unit: str | None) -> str:
    return pattern.format(unit) if unit else ""


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]


def _camel_case(name: str) -> str:
    first, *others = name.split()
    return first.lower() + "".join(map(_capitalised, others))
