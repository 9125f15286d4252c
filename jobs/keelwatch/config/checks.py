"""Checks across the config's sections: every name that is used must exist."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.engine.profile import Profile, profile_of
from keelwatch_udfs.engine.units import conversion

if TYPE_CHECKING:
    from keelwatch.config.fleet import Config

_NOT_LISTED = ""


def suggestion(name: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = get_close_matches(name, choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}"


@contextmanager
def _at(key: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeelwatchError) as error:
        raise ValueError(f"{key}: {error}") from None


def _check_guards(profile: Profile, config: Config) -> None:
    faults = profile.declared.faults | config.alerts.faults
    for name, own in profile.written.channels.items():
        for key in filter(None, [own.guard.if_low, own.guard.if_high] if own.guard else []):
            if key not in faults:
                hint = suggestion(key, faults) if faults else "Declare it in faults"
                raise ValueError(f"channels.{name}.guard: there is no fault {key!r}. {hint}")


def check_references(config: Config) -> None:
    profiles: list[Profile] = []
    for name, settings in config.profiles.items():
        with _at(f"profiles.{name}"):
            profiles.append(profile_of(**settings.model_dump(exclude_unset=True)))
            _check_guards(profiles[-1], config)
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
            with _at(where):
                profiles.append(profile := config.profile(vessel_id, engine_id))
                _check_guards(profile, config)
            for name, tag in owner.tags.items():
                channel = profile.channel(tag.channel)
                if channel is None:
                    number = re.search(r"[1-9]\d?", tag.channel)
                    names = {*profile.names(), *profile.names(number[0] if number else "1")}
                    raise ValueError(
                        f"{where}.tags.{name}: there is no channel {tag.channel!r}. "
                        f"{suggestion(tag.channel, names)}"
                    )
                with _at(f"{where}.tags.{name}.unit"):
                    conversion(tag.unit, channel.unit)

    for key, fault in config.alerts.faults.items():
        for name in fault.channels:
            if not any(profile.channel(name) for profile in profiles):
                hint = suggestion(name, {known for own in profiles for known in own.names()})
                raise ValueError(f"alerts.faults.{key}: there is no channel {name!r}. {hint}")
