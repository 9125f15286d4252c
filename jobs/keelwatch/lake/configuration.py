"""The config that the lake's tables were last made with."""

from keelwatch.config.fleet import Config
from keelwatch.config.load import config_from_text, load_config
from keelwatch.lake.store import Lake

_KEY = "config"


def remembered_text(lake: Lake) -> str | None:
    return lake.marker().get(_KEY)


def remembered_config(lake: Lake) -> Config | None:
    text = remembered_text(lake)
    return None if text is None else config_from_text(text, f"that {lake.root} remembers")


def remember_config(lake: Lake, text: str) -> None:
    lake.write_marker(lake.marker() | {_KEY: text})


def config_for(lake: Lake, path: str | None) -> Config:
    return (None if path else remembered_config(lake)) or load_config(path)
