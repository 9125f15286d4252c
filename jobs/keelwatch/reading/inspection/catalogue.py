"""The channels that profiles declare, and which of them a tag's words could mean."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from keelwatch.reading.inspection.vocabulary import Vocabulary, Word
from keelwatch.reading.inspection.wording import QUANTITY_OF_UNIT, Wording, is_part_label
from keelwatch_udfs.engine.channels import Channel
from keelwatch_udfs.engine.profile import Profile
from keelwatch_udfs.engine.units import converts

# Doubt is in steps: a reading is clearly better than another if it is a whole step ahead.
_LATER_PHRASE, _AVERAGED, _NO_QUANTITY, _SPARE_NUMBER, _FEW_SIBLINGS = 1, 1, 2, 4, 6
_OPTIONAL = r"\(([^()]*)\)"
_LETTERS, _BANKS = set("abcdlr"), {"", *"ablr"}


@dataclass(frozen=True)
class Phrase:
    needed: frozenset[str]
    allowed: frozenset[str]
    doubt: int


@dataclass(frozen=True)
class Candidate:
    channel: Channel  # a family, for a channel of parts
    profile: Profile
    part: str
    doubt: int

    @property
    def name(self) -> str:
        return (
            self.profile.on_part(self.channel.name, self.part) if self.part else self.channel.name
        )


class Catalogue:
    def __init__(self, profiles: Iterable[Profile]) -> None:
        self._channels: dict[str, tuple[Channel, Profile]] = {}
        for profile in profiles:
            for channel in profile.known(profile.declared.channels):
                if channel.name == channel.kind:
                    self._channels.setdefault(channel.name, (channel, profile))
        own = (channel for channel, _ in self._channels.values())
        self.vocabulary = Vocabulary(text for c in own for text in (*c.words, c.label))
        self._phrases = {name: list(self._phrased(c)) for name, (c, _) in self._channels.items()}
        self._meant: dict[frozenset[str], list[tuple[str, int]]] = {}

    def candidates(self, wording: Wording, siblings: int) -> list[Candidate]:
        """`siblings` counts the engine's tags that differ from this one only by a number."""
        terms, part, found = wording.terms, part_named(wording), []
        for name, doubt in self._channels_meant(terms - {"average"}):
            channel, profile = self._channels[name]
            if part is None or not converts(wording.unit, channel.unit):
                continue
            if "average" in terms and channel.role != "operational":
                continue  # it may be a mean over the parts
            if channel.part_of:
                is_cylinder = channel.part_of == "cylinder"
                bank = part.rstrip("0123456789")
                if is_cylinder and (bank == part or bank not in _BANKS):
                    continue
                if is_cylinder and "cylinder" not in terms and siblings < 3:
                    if siblings < 2:
                        continue
                    doubt += _FEW_SIBLINGS
            elif part:
                doubt += _SPARE_NUMBER
            doubt += _AVERAGED * ("average" in terms or wording.is_time_mean)
            found.append(Candidate(channel, profile, part if channel.part_of else "", doubt))
        return found

    def spelt_out(self, wording: Wording) -> Wording:
        """With its one unknown word read in the only way that names a channel, if there is one."""
        words = wording.words
        unknown = [i for i, word in enumerate(words) if not word.is_known]
        readings = [
            replace(wording, words=(*words[:i], *map(Word, terms), *words[i + 1 :]))
            for i in (unknown if len(unknown) == 1 else [])
            for terms in self.vocabulary.readings(words[i].term)
        ]
        sound = {one.terms: one for one in readings if self._channels_meant(one.terms)}
        return sound.popitem()[1] if len(sound) == 1 else wording

    def named(self, name: str) -> Candidate | None:
        """For a tag that means a channel by the profile's own `tags`, which nothing outdoes."""
        for _, profile in self._channels.values():
            if (channel := profile.channel(name)) and channel.kind in self._channels:
                return Candidate(*self._channels[channel.kind], channel.part, -_SPARE_NUMBER)
        return None

    def near(self, wording: Wording) -> list[str]:
        """Channels whose words a tag has, among others. The closest come first."""
        terms, part = wording.terms, part_named(wording) or ""
        shared = {
            name: len(phrase.needed)
            for name, phrases in self._phrases.items()
            for phrase in reversed(phrases)
            if phrase.needed <= terms and converts(wording.unit, self._channels[name][0].unit)
        }
        names = []
        for name in sorted(shared, key=lambda name: -shared[name]):
            channel, profile = self._channels[name]
            quantities = terms & set(QUANTITY_OF_UNIT.values())
            if not quantities or QUANTITY_OF_UNIT.get(channel.unit) in quantities:
                names.append(profile.on_part(name, part) if channel.part_of else name)
        return names[:3]

    def _channels_meant(self, terms: frozenset[str]) -> list[tuple[str, int]]:
        if terms not in self._meant:
            self._meant[terms] = []
            for name, phrases in self._phrases.items():
                channel = self._channels[name][0]
                doubts = [p.doubt for p in phrases if p.needed <= terms <= p.allowed]
                quantity = QUANTITY_OF_UNIT.get(channel.unit)
                # `CYL 3 EXH` does not say what is measured, so the values have to.
                is_silent = quantity in ("temp", "press") and quantity not in terms
                if doubts and (not is_silent or self._values_can_tell(channel, terms)):
                    self._meant[terms].append((name, min(doubts) + _NO_QUANTITY * is_silent))
        return self._meant[terms]

    def _values_can_tell(self, channel: Channel, terms: frozenset[str]) -> bool:
        """Not for `FO INLET`, which may be a flow, and a flow may have any value."""
        may_flow = "flow" not in terms and self._channels_meant(terms | {"flow"})
        return math.isfinite(channel.usual[1]) and not may_flow

    def _phrased(self, channel: Channel) -> Iterator[Phrase]:
        """In `words`, a|b is either word, and those in brackets may be left out."""
        quantity = QUANTITY_OF_UNIT.get(channel.unit, "")
        implied = {quantity} & {"temp", "press"}
        label = re.sub(r"[()]", "", channel.label)
        for rank, text in enumerate((*channel.words, label)):
            optional = " ".join(re.findall(_OPTIONAL, text)).split()
            allowed = {quantity}.union(*map(self._terms, optional))
            allowed |= {"cylinder"} if channel.part_of == "cylinder" else set()
            choices = [word.split("|") for word in re.sub(_OPTIONAL, " ", text).split()]
            for words in product(*choices):
                if needed := self._terms(" ".join(words)) - implied:
                    yield Phrase(needed, needed | allowed, rank * _LATER_PHRASE)

    def _terms(self, text: str) -> frozenset[str]:
        return Wording(tuple(self.vocabulary.words(text)), None, text).terms - {"engine"}


def part_named(wording: Wording) -> str | None:
    """`3`, `b3` or `a`; empty if the tag names no part, and None if it is not clear which."""
    labels = list(dict.fromkeys(word.term for word in wording.words if is_part_label(word)))
    numbers = [label for label in labels if label.isdecimal()]
    letters = [label for label in labels if not label.isdecimal()]
    is_clear = len(numbers) < 2 and len(letters) < 2 and set(letters) <= _LETTERS
    return "".join(letters + numbers) if is_clear and "0" not in numbers else None
