"""Digests of the settings that each step depends on, as the ledgers hold them.

A digest covers every value, defaults too, so writing out a default redoes nothing. The lake
remembers it under what the user wrote, so a release that changes a default redoes nothing either:
the new default applies to the days and trainings that come after it.
"""

from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.reading.tags import TagMap
from keelwatch_udfs.engine.digests import digest

_CHART_ONLY = {"ewma_weight", "limit_sigmas"}


class Digests:
    def __init__(self, config: Config, remembered: dict[str, str]) -> None:
        """Adds to `remembered`."""
        self._config, self._remembered = config, remembered

    def _kept(self, whole: str, *written: object) -> str:
        return self._remembered.setdefault(digest(*written), whole)

    def reading(self, vessel_id: str) -> str:
        """Changes when the same file would be read differently."""
        tags = TagMap(self._config, vessel_id)
        return self._kept(tags.fingerprint(), "reading", tags.choices())

    def preparation(self, engine: EngineKey) -> str:
        """Changes when the same readings would give other windows."""
        config, profile = self._config, self._config.profile(*engine)
        timing = config.window, config.vessel(engine.vessel_id).hold
        whole = digest(profile.preparation_fingerprint(), *timing)
        ranges = {name: channel.range for name, channel in profile.channels.items()}
        written = profile.choices({"channels", "settling"}), ranges
        return self._kept(whole, "preparation", *written, *timing)

    def training(self, engine: EngineKey) -> str:
        """Changes when the same files would give other models."""
        config, profile = self._config, self._config.profile(*engine)
        vessel, tags = config.vessel(engine.vessel_id), TagMap(config, engine.vessel_id)
        own = vessel.hold, vessel.borrow_from_sisters
        methods = config.methods.model_dump_json(
            exclude={"alerts": True, "forecaster": _CHART_ONLY}
        )
        whole = digest(
            methods, config.alerts.persistence, profile.fingerprint(), tags.fingerprint(), *own
        )
        written = (
            *(config.window, config.learning.choices(), config.lscp.choices()),
            *(config.forecaster.choices(_CHART_ONLY), config.alerts.choices().get("persistence")),
            *(profile.choices(), tags.choices(), *own),
        )
        return self._kept(whole, "training", *written)

    def scoring(self) -> str:
        """Changes when the same model would give other rows."""
        alerts, forecaster = self._config.alerts, self._config.forecaster
        whole = digest(alerts.fingerprint(), forecaster.fingerprint())
        return self._kept(whole, "scoring", alerts.choices(), forecaster.choices())
