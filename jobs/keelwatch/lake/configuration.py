"""The config that the lake's tables were last made with."""

from keelwatch.config.fleet import Config
from keelwatch.config.load import config_from_text, load_config
from keelwatch.lake.register import Register
from keelwatch.lake.store import Lake

_LAST, AT_UPGRADE = "config", "config_at_upgrade"


def remembered_text(lake: Lake) -> str | None:
    return lake.marker().get(_LAST)


def remembered_config(lake: Lake) -> Config | None:
    return _remembered(lake, _LAST)


def config_at_upgrade(lake: Lake) -> Config | None:
    """The one that a lake of format 1 had read its files with."""
    return _remembered(lake, AT_UPGRADE)


def _remembered(lake: Lake, key: str) -> Config | None:
    if (text := lake.marker().get(key)) is None:
        return None
    return Register(lake).applied_to(config_from_text(text, f"that {lake.root} remembers"))


def remember_config(lake: Lake, text: str) -> None:
    lake.write_marker(lake.marker() | {_LAST: text})


def config_for(lake: Lake, path: str | None) -> Config:
    remembered = None if path else remembered_config(lake)
    return remembered or Register(lake).applied_to(load_config(path))
