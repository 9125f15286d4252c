"""Which engine and channel a ship's tag stands for."""

import re
from dataclasses import dataclass

from keelwatch.config.fleet import Config
from keelwatch.config.vessel import Logging, Tag, Vessel
from keelwatch.lake.tables import READINGS, WINDOWS
from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.engine.units import Conversion, conversion

_DATE_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_/]?([01]\d)[-_/]?([0-3]\d)(?:[T_ -]?\d{2,6}Z?)?(?!\d)"
_UNIT_IN_TAG = r"(.+?)\s*[\[(]([^\[\]()]*)[\])]\s*"
_DEEPEST_TAG = 32
_RESERVED = {column.name for table in (READINGS, WINDOWS) for column in table.columns}


def plain(name: str) -> str:
    """A name without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def day_in_name(path: str) -> str | None:
    match = re.search(_DATE_IN_NAME, path)
    return "-".join(match.groups()) if match else None


def tag_of_file(path: str) -> str:
    """The tag of a file that holds one channel: its path, less any date and the extension."""
    stem = re.sub(r"\.[A-Za-z]+(\.gz)?$", "", path, flags=re.IGNORECASE)
    parts = [part.strip("_- .") for part in re.sub(_DATE_IN_NAME, "", stem).split("/")]
    return "/".join(filter(None, parts))


_DEFAULT_TAGS = {
    plain(tag): channel.name
    for channel in (*ch.CATALOGUE.values(), *ch.FAMILIES.values())
    for tag in (*channel.tags, channel.name)
}


@dataclass(frozen=True)
class Destination:
    engine_id: str | None  # None: every engine of the ship
    channel: str | None  # None: kept under its own tag
    conversion: Conversion = Conversion()  # noqa: RUF009 - a tuple


class TagMap:
    def __init__(self, config: Config, vessel_id: str) -> None:
        self._config, self._vessel_id = config.of_vessel(vessel_id), vessel_id
        self.vessel = config.vessel(vessel_id)
        first = self.vessel.first_engine
        tags = [(first, self.vessel.tags), *((i, e.tags) for i, e in self.vessel.engines.items())]
        self._declared = {
            plain(name): (engine_id, tag) for engine_id, own in tags for name, tag in own.items()
        }
        self._destinations: dict[tuple[str, str | None], Destination] = {}

    def fingerprint(self) -> str:
        """Changes when the config would make the same file read differently."""
        reading = self.vessel.model_dump_json(
            exclude={"hold", "borrow_from_sisters", "profile", "channels", "engines"}
        )
        return digest(reading, self._declared, self._engines())

    def choices(self) -> str:
        """The same, of only what the user wrote."""
        reading = self.vessel.choices(Vessel.model_fields.keys() - Logging.model_fields.keys())
        declared = {name: (owner, tag.choices()) for name, (owner, tag) in self._declared.items()}
        return digest(reading, declared, self._engines())

    def _engines(self) -> list[tuple[str, bool, dict[str, str | None]]]:
        engines = []
        for engine_id in self.vessel.engines or [self.vessel.first_engine]:
            profile = self._config.profile(self._vessel_id, engine_id)
            own = {
                name: settings.unit
                for name, settings in profile.channels.items()
                if plain(ch.split_cylinder(name)[1]) not in _DEFAULT_TAGS
            }
            engines.append((engine_id, profile.kind == "generic", own))
        return engines

    def declares(self, tag: str) -> bool:
        return plain(tag) in self._declared

    def destination(self, tag: str, unit: str | None) -> Destination:
        """Remembered, since a ship's files repeat its tags."""
        if (tag, unit) not in self._destinations:
            self._destinations[tag, unit] = self._destination(tag, unit)
        return self._destinations[tag, unit]

    def _destination(self, tag: str, unit: str | None) -> Destination:
        found = self._find(tag)
        bracketed = re.fullmatch(_UNIT_IN_TAG, tag)
        if bracketed and plain(tag) not in self._declared and (short := self._find(bracketed[1])):
            found, unit = short, unit or bracketed[2]
        if found is None:
            return self._unknown(tag)
        engine_id, mapped = found
        channel = self._config.profile(self._vessel_id, engine_id).channel(mapped.channel)
        if channel is None:
            return self._unknown(tag)
        try:
            scale, offset = conversion(mapped.unit or unit, channel.unit)
        except KeelwatchError as error:
            raise KeelwatchError(
                f"for the tag {tag!r}, {error}. Give the tag's unit or scale in the config"
            ) from None
        owner = None if channel.name in ch.SHIP_WIDE else engine_id
        return Destination(owner, channel.name, Conversion(scale * mapped.scale, offset))

    def _find(self, tag: str) -> tuple[str, Tag] | None:
        """Declared tags first. Folders or topics in front of a tag do not matter."""
        parts = tag.split("/", _DEEPEST_TAG)
        endings = [plain("".join(parts[i:])) for i in range(len(parts))]
        for ending in endings:
            if ending in self._declared:
                return self._declared[ending]
        for ending in endings:
            engine_id, rest = self._split_engine(ending)
            cylinder = re.fullmatch(r"cyl0*([1-9]\d?)(.+)", rest)
            name = self._channel_named(cylinder[2] if cylinder else rest, engine_id)
            # Under an unknown folder, a bare `RPM` may well be some other engine's.
            owned = engine_id or ending == endings[0] or name in ch.SHIP_WIDE
            if name and owned:
                name = f"cyl{cylinder[1]}_{name}" if cylinder else name
                return engine_id or self.vessel.first_engine, Tag(channel=name)
        return None

    def _channel_named(self, name: str, engine_id: str | None) -> str | None:
        profile = self._config.profile(self._vessel_id, engine_id or self.vessel.first_engine)
        own = {plain(channel): channel for channel in profile.channels}
        return own.get(name) or (None if profile.kind == "generic" else _DEFAULT_TAGS.get(name))

    def _split_engine(self, tag: str) -> tuple[str | None, str]:
        for engine_id in sorted(self.vessel.engines, key=len, reverse=True):
            rest = tag.removeprefix(plain(engine_id))
            if rest != tag and not rest[:1].isdigit():
                return engine_id, rest
        main = re.fullmatch(r"me(\d)(\D.*)", tag)
        return (f"ME{main[1]}", main[2]) if main else (None, tag)

    def _unknown(self, tag: str) -> Destination:
        engine_id = self._split_engine(plain(tag))[0]
        if engine_id not in self.vessel.engines:
            engine_id = None
        owner = engine_id or self.vessel.first_engine
        if self._config.profile(self._vessel_id, owner).kind != "generic":
            return Destination(engine_id, None)
        name = re.sub(r"[^a-z0-9]+", "_", tag.casefold()).strip("_")
        if not tag.isascii():
            name = f"{name}_{digest(plain(tag))[:6]}".strip("_")
        clashes = name in _RESERVED or name in ch.FAMILIES or name.endswith("coverage")
        return Destination(
            owner, f"tag_{name}_value" if clashes or not name[:1].isalpha() else name
        )
