"""The built-in profiles, which are files beside this one."""

from functools import cache, reduce
from importlib.resources import files
from typing import Any

import yaml

Written = dict[str, Any]


@cache
def built_in(name: str) -> Written:
    """The file of that name, on top of those that it extends."""
    text = (files(__package__) / "profiles" / f"{name}.yaml").read_text("utf-8")
    own = yaml.load(text, yaml.CSafeLoader)
    return reduce(merged, [*map(built_in, own.pop("extends", ())), own])


def merged(base: Written, changes: Written) -> Written:
    """Key by key, at every depth. A fault is replaced whole, since its shifts are one pattern."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            value = base[key] | value if key == "faults" else merged(base[key], value)
        result[key] = value
    return result
