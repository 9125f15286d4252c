"""A kind of engine: which channels it has, and when it counts as under way."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.channels import Channel, Role
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.settings import ChannelName, Duration, PositiveDuration, Settings

Kind = Literal["two_stroke", "constant_speed", "generic"]

_BY_LOAD = {ch.LOAD: 15.0, ch.POWER: 10.0, ch.PITCH: 20.0, ch.FUEL_FLOW: 5.0}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "two_stroke": {"speed_over_kn": 6, "running_over": {ch.RPM: 70.0, **_BY_LOAD}},
    "constant_speed": {"running_over": _BY_LOAD},
    "generic": {"settling": timedelta(0), "sentinels": (-9999, 32767)},
}
KINDS = tuple(_DEFAULTS)
LONGEST_SETTLING = timedelta(hours=16)


class ChannelSettings(Settings):
    """Changes to a catalogue channel or cylinder family, or a channel of the user's own."""

    label: str | None = None
    unit: str | None = None
    role: Role | None = None
    range: tuple[float, float] | None = None
    least_deviation: float | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _range_ascends(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("write range as [lowest, highest]")
        return self

    def applied_to(self, channel: Channel) -> Channel:
        changes = self.model_dump(exclude_none=True, exclude={"range"})
        if self.range:
            changes["low"], changes["high"] = self.range
        return replace(channel, **changes)


class Profile(Settings):
    kind: Kind = "two_stroke"
    speed_over_kn: float | None = None
    # The first of these channels that has a value decides whether the engine is at work.
    running_over: dict[ChannelName, float] = {}
    unstable_over_kn_per_min: float = Field(default=0.2, gt=0)
    segment_width: PositiveDuration = timedelta(hours=1)
    settling: Duration = Field(default=timedelta(minutes=40), le=LONGEST_SETTLING)
    sentinels: tuple[float, ...] = (999, -999, 9999, -9999, 32767, -32768, 65535)
    channels: dict[ChannelName, ChannelSettings] = {}

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {**_DEFAULTS.get(str(given.get("kind", "two_stroke")), {}), **given}

    @model_validator(mode="after")
    def _channels_make_sense(self) -> Self:
        for name in self.running_over:
            if self.channel(name) is None:
                raise ValueError(f"running_over names {name!r}, which is not a channel")
        for name, changes in self.channels.items():
            known = ch.CATALOGUE.get(name) or ch.FAMILIES.get(ch.split_cylinder(name)[1])
            if known and changes.unit not in (None, known.unit):
                raise ValueError(
                    f"{name} is stored in {known.unit}; give the ship's unit under its tag instead"
                )
        return self

    def channel(self, name: str) -> Channel | None:
        """The channel of that name with this profile's changes, or None if there is none."""
        cylinder, family = ch.split_cylinder(name)
        base = ch.CATALOGUE.get(name)
        if cylinder and (family in ch.FAMILIES or family in self.channels):
            base = ch.of_cylinder(self.family(family), cylinder)
        elif self.kind == "generic" or (base is None and name in self.channels):
            base = None if name in ch.FAMILIES else Channel(name, name.replace("_", " "))
        if base is None or name not in self.channels:
            return base
        return self.channels[name].applied_to(base)

    def family(self, name: str) -> Channel:
        base = ch.FAMILIES.get(name) or Channel(name, name.replace("_", " "))
        return self.channels.get(name, ChannelSettings()).applied_to(base)

    def choices(self, exclude: Iterable[str] = ()) -> dict[str, Any]:
        implied = {n for n, value in _DEFAULTS[self.kind].items() if getattr(self, n) == value}
        unused = () if self.channels else ("channels",)
        return {"kind": self.kind} | super().choices({*exclude, *implied, *unused})

    def preparation_fingerprint(self) -> str:
        """Changes when the same readings would give other windows."""
        ranges = {name: channel.range for name, channel in self.channels.items()}
        return digest(self.model_dump_json(exclude={"channels", "settling"}), ranges)

    def known(self, names: list[str]) -> list[Channel]:
        return [channel for name in sorted(names) if (channel := self.channel(name))]

    def with_channels(self, changes: dict[str, ChannelSettings]) -> Self:
        """This profile with one engine's own changes on top."""
        merged = dict(self.channels)
        for name, change in changes.items():
            own = change.model_dump(exclude_none=True)
            merged[name] = merged.get(name, ChannelSettings()).model_copy(update=own)
        chosen = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(chosen | {"channels": merged})
