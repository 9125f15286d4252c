"""Digests of the settings that each step depends on, as the ledgers hold them.

A digest covers every value, defaults too, so writing out a default redoes nothing. The lake
remembers it under what the user wrote, so a release that changes a default redoes nothing either:
the new default applies to the days and trainings that come after it.
"""

from functools import cache
from typing import Any

from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.planning.format_1 import FirstDigests
from keelwatch.reading.tags import TagMap
from keelwatch_udfs.engine.declaration import ProfileSettings
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.profile import Profile

_CHART_ONLY = {"ewma_weight", "limit_sigmas"}
_NOT_PREPARING = {"channels", "settling", "survey", "components", "derived", "faults"}
_NOT_TRAINING = {"survey", "faults"}


class Digests:
    def __init__(self, config: Config, remembered: dict[str, str]) -> None:
        """Adds to `remembered`."""
        self._config, self._remembered = config, remembered

    def _kept(self, whole: str, *written: object) -> str:
        return self._remembered.setdefault(digest(*written), whole)

    def inherit(self, ships: list[str], engines: list[EngineKey]) -> None:
        """Remembers what format 1 would have called these settings, which its ledgers hold."""
        first = FirstDigests(self._config)
        self.scoring(first.scoring())
        for vessel_id in ships:
            self.reading(vessel_id, first.reading(vessel_id))
        for engine in engines:
            self.preparation(engine, first.preparation(engine))
            self.training(engine, first.training(engine))

    def reading(self, vessel_id: str, whole: str | None = None) -> str:
        """Changes when the same file would be read differently."""
        tags = TagMap(self._config, vessel_id)
        return self._kept(whole or tags.fingerprint(), "reading", tags.choices())

    def preparation(self, engine: EngineKey, whole: str | None = None) -> str:
        """Changes when the same readings would give other windows."""
        config = self._config
        declared, written = _preparing(config.profile(*engine))
        timing = config.window, config.vessel(engine.vessel_id).hold
        return self._kept(whole or digest(declared, *timing), "preparation", written, *timing)

    def training(self, engine: EngineKey, whole: str | None = None) -> str:
        """Changes when the same files would give other models."""
        config, (declared, chosen) = self._config, _training(self._config.profile(*engine))
        vessel, tags = config.vessel(engine.vessel_id), TagMap(config, engine.vessel_id)
        own = vessel.hold, vessel.borrow_from_sisters
        methods = config.methods.model_dump_json(
            exclude={"alerts": True, "forecaster": _CHART_ONLY}
        )
        whole = whole or digest(
            methods, config.alerts.persistence, declared, tags.fingerprint(), *own
        )
        written = (
            *(config.window, config.learning.choices(), config.lscp.choices()),
            *(config.forecaster.choices(_CHART_ONLY), config.alerts.choices().get("persistence")),
            *(chosen, tags.choices(), *own),
        )
        return self._kept(whole, "training", *written)

    def scoring(self, whole: str | None = None) -> str:
        """Changes when the same model would give other rows."""
        alerts, forecaster = self._config.alerts, self._config.forecaster
        faults = {name: own.faults for name, own in self._config.profiles.items() if own.faults}
        whole = whole or digest(alerts.fingerprint(), forecaster.fingerprint(), faults)
        return self._kept(whole, "scoring", alerts.choices(), forecaster.choices(), faults)


@cache
def _preparing(profile: Profile) -> tuple[str, str]:
    def ranges(settings: ProfileSettings) -> dict[str, Any]:
        own = settings.channels.items()
        return {name: c.range for name, c in own if "range" in c.model_fields_set}

    declared, written = profile.declared, profile.written
    return (
        digest(declared.model_dump_json(exclude=_NOT_PREPARING), ranges(declared)),
        digest(declared.kind, written.choices(_NOT_PREPARING | {"kind"}), ranges(written)),
    )


@cache
def _training(profile: Profile) -> tuple[str, str]:
    declared = profile.declared
    return (
        digest(declared.model_dump_json(exclude=_NOT_TRAINING)),
        digest(declared.kind, profile.written.choices(_NOT_TRAINING | {"kind"})),
    )
