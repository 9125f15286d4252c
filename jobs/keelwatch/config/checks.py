"""Checks across the config's sections: every name that is used must exist."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.engine.units import conversion

if TYPE_CHECKING:
    from keelwatch.config.fleet import Config

_NOT_LISTED = ""


def suggestion(name: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = get_close_matches(name, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}"


def check_references(config: Config) -> None:
    for vessel_id in (_NOT_LISTED, *config.vessels):
        vessel = config.vessel(vessel_id)
        key = f"vessels.{vessel_id}" if vessel_id else "defaults"
        owners = [(key, vessel.first_engine, vessel)]
        owners += [(f"{key}.engines.{name}", name, e) for name, e in vessel.engines.items()]  # type: ignore[misc]
        for where, _, owner in owners:
            if owner.profile and owner.profile not in config.named_profiles:
                hint = suggestion(owner.profile, config.named_profiles)
                raise ValueError(f"{where}.profile: there is no profile {owner.profile!r}. {hint}")
        for where, engine_id, owner in owners:
            profile = config.profile(vessel_id, engine_id)
            for name, tag in owner.tags.items():
                channel = profile.channel(tag.channel)
                if channel is None:
                    number = ch.split_cylinder(tag.channel)[0] or 1
                    names = [*ch.CATALOGUE, *profile.channels.keys() - ch.FAMILIES.keys()]
                    hint = suggestion(
                        tag.channel, names + [f"cyl{number}_{f}" for f in ch.FAMILIES]
                    )
                    raise ValueError(
                        f"{where}.tags.{name}: there is no channel {tag.channel!r}. {hint}"
                    )
                try:
                    conversion(tag.unit, channel.unit)
                except KeelwatchError as error:
                    raise ValueError(f"{where}.tags.{name}.unit: {error}") from None

    own = {name for profile in config.profiles.values() for name in profile.channels}
    known = {*ch.CATALOGUE, *ch.FAMILIES, *own}
    is_free = any(
        config.profile(v, config.vessel(v).first_engine).kind == "generic"
        for v in (_NOT_LISTED, *config.vessels)
    )
    for key, fault in config.alerts.faults.items():
        for name in (*fault.shifts, *fault.cylinder, *fault.spread):
            if ch.split_cylinder(name)[1] not in known and not is_free:
                raise ValueError(
                    f"alerts.faults.{key}: there is no channel {name!r}. {suggestion(name, known)}"
                )
