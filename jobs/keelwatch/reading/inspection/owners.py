"""Which engine a tag names. The ship's other tags settle whose number it is in `G/E No.1 T/C`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from keelwatch.reading.inspection.vocabulary import Word
from keelwatch.reading.inspection.wording import ENGINE_TERMS, PART_TERMS, Wording

OF_THE_PROPELLER = {"shaft", "propeller", "pitch", "torque"}
_SIDES = {"port": 1, "starboard": 2, "centre": 3}
_LETTERS = {"a": 1, "b": 2, "c": 3, "d": 4}
_PREFIXES = {"me": "ME", "dg": "DG", "engine": "Engine"}
# Beside one of these, a number may be a part's.
_COUNTED = PART_TERMS | {"exhaust", "piston", "liner", "pmax", "comp", "jacket", "cooling"}
_COUNTED |= {"pump", "machine", "mist", "firing", "compression", "under", "knock"}


@dataclass(frozen=True)
class Owner:
    kind: str  # me, dg or engine
    number: int | None = None

    @property
    def engine_id(self) -> str:
        is_main = self == Owner("engine")
        return f"{_PREFIXES['me' if is_main else self.kind]}{self.number or 1}"


@dataclass(frozen=True)
class _Mention:
    kind: str
    number: int | None
    is_sure: bool
    rest: tuple[Word, ...]  # if the number is the engine's
    rest_with_number: tuple[Word, ...]


def owners(wordings: Mapping[str, Wording]) -> dict[str, tuple[Owner | None, Wording]]:
    """By tag: its engine, and what else it says."""
    worded = {tag: wording.words for tag, wording in wordings.items()}
    # P is pressure, unless the ship has a starboard engine and no other name for its twin.
    after = {_term(words, at + 1) for words in worded.values() if (at := _find(words)) is not None}
    uses_initials = "s" in after or ("starboard" in after and "port" not in after)
    mentions = {tag: _mention(words, uses_initials) for tag, words in worded.items()}
    lead = Counter[str]()  # of surely numbered tags over unnumbered ones
    for mention in filter(None, mentions.values()):
        if mention.is_sure or not _COUNTED & {word.term for word in mention.rest}:
            lead[mention.kind] += 1 if mention.number else -1
    named: dict[str, tuple[Owner | None, Wording]] = {}
    for tag, found in mentions.items():
        if found is None:
            named[tag] = _driver(wordings[tag], has_mains=lead["me"] > 0)
            continue
        has_another = any(word.term.isdecimal() for word in found.rest)
        by_default = found.kind != "me" or has_another
        is_own = found.is_sure or (lead[found.kind] > 0 if lead[found.kind] else by_default)
        owner = Owner(found.kind, found.number if is_own else None)
        rest = found.rest if is_own else found.rest_with_number
        named[tag] = owner, replace(wordings[tag], words=rest)
    return _unnumbered_settled(named)


def _driver(wording: Wording, has_mains: bool) -> tuple[Owner | None, Wording]:
    """The port shaft is the port main engine's."""
    sides = wording.terms & _SIDES.keys()
    if not has_mains or len(sides) != 1 or not wording.terms & OF_THE_PROPELLER:
        return None, wording
    rest = tuple(word for word in wording.words if word.term not in sides)
    return Owner("me", _SIDES[min(sides)]), replace(wording, words=rest)


def _unnumbered_settled(
    named: dict[str, tuple[Owner | None, Wording]],
) -> dict[str, tuple[Owner | None, Wording]]:
    """Beside ME1 and ME2, `ME FO FLOW` is of neither. Beside ME, `ENGINE LOAD` is of no engine."""
    found = {owner for owner, _ in named.values() if owner}
    for tag, (owner, wording) in named.items():
        if owner and not owner.number:
            sisters = [o for o in found if o.kind == owner.kind and o.number]
            if [sister.number for sister in sisters] == [1]:
                named[tag] = sisters[0], wording
            elif sisters:
                named[tag] = None, replace(wording, words=(*wording.words, Word(owner.kind)))
            elif owner.kind == "engine":
                named[tag] = None, wording
    return named


def _term(words: tuple[Word, ...], at: int) -> str:
    return words[at].term if 0 <= at < len(words) else ""


def _find(words: tuple[Word, ...]) -> int | None:
    """Of several mentions, as in `Engines/Generators/DG1`, the most telling."""
    places = [i for i, word in enumerate(words) if word.term in ENGINE_TERMS]
    kinds = [words[i].term for i in places]
    kind = next((kind for kind in kinds if kind != "engine"), "engine")
    places = [i for i in places if words[i].term == kind]
    numbered = (i for i in places if _term(words, i + 1).isdecimal())
    return next(numbered, places[0] if places else None)


def _mention(words: tuple[Word, ...], uses_initials: bool) -> _Mention | None:
    at = _find(words)
    if at is None:
        return None
    kind = words[at].term
    if kind == "engine" and any(word.term in ("machine", "pump") for word in words[:at]):
        return None  # a pump's motor
    names = {i for i, word in enumerate(words) if word.term in (kind, "engine")}

    def mention(number: int | None, is_sure: bool, *used: int) -> _Mention:
        # What stands before the engine's name is a channel's number, if it is a bare number.
        leading = set(range(at)) if all(w.term.isdecimal() for w in words[:at]) else set()
        beside = {i for i in (at - 1, max((at, *used)) + 1) if _term(words, i) in _SIDES}
        kept = [i for i in range(len(words)) if i not in names | leading]
        rest = tuple(words[i] for i in kept if not number or i not in {*used, *beside})
        return _Mention(kind, number, is_sure, rest, tuple(words[i] for i in kept))

    after = at + 1
    while _term(words, after) in ("number", "engine", kind):
        after += 1
    before, following = _term(words, at - 1), _term(words, after)
    if following.isdecimal() and words[after].is_glued and after == at + 1:
        return mention(int(following), True, after)
    if before.isdecimal():
        is_marked = _term(words, at - 2) == "number"
        is_bare = at == 1 and (kind == "dg" or words[at].is_glued) and not following.isdecimal()
        if (is_marked and _term(words, at - 3) not in PART_TERMS) or is_bare:
            return mention(int(before), True, at - 2, at - 1)
    sides = [i for i, word in enumerate(words) if word.term in _SIDES]
    is_side_first = bool(sides) and sides[0] in (at - 1, after) and kind == "me"
    if following.isdecimal() and not is_side_first:
        return mention(int(following), False, *range(at, after + 1))
    if sides:
        return mention(_SIDES[words[sides[0]].term], sides[0] in (at - 1, after), *sides)
    if uses_initials and following in ("press", "s"):
        return mention(1 if following == "press" else 2, False, after)
    is_cylinder = _term(words, after + 1).isdecimal()
    if following in _LETTERS and not is_cylinder:
        return mention(_LETTERS[following], False, after)
    return mention(None, False)
