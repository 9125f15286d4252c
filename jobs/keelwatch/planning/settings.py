"""Digests of the settings that each step depends on.

They cover only what the user wrote. A release that changes a default therefore redoes nothing:
the new default applies to the days and trainings that come after it.
"""

from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.reading.tags import TagMap
from keelwatch_udfs.engine.digests import digest


def preparation_hash(config: Config, engine: EngineKey) -> str:
    """Changes when the same readings would give other windows."""
    hold = config.vessel(engine.vessel_id).hold
    return digest(config.profile(*engine).preparation_fingerprint(), config.window, hold)


def training_hash(config: Config, engine: EngineKey) -> str:
    """Changes when the same files would give other models."""
    vessel = config.vessel(engine.vessel_id)
    return digest(
        config.window,
        config.learning.choices(),
        config.lscp.choices(),
        config.forecaster.choices({"ewma_weight", "limit_sigmas"}),
        config.alerts.choices().get("persistence"),
        config.profile(*engine).choices(),
        TagMap(config, engine.vessel_id).fingerprint(),
        vessel.hold,
        vessel.borrow_from_sisters,
    )


def scoring_hash(config: Config) -> str:
    """Changes when the same model would give other rows."""
    return digest(config.alerts.choices(), config.forecaster.choices())
