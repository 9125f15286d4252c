"""The base of every block of settings, and the field types that they share."""

import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from keelwatch_udfs.engine.digests import digest

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400}


def _duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|min|h|d)", str(value).strip())
    if not match:
        raise ValueError("write a duration with its unit, such as 30s, 10min, 6h or 30d")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


Duration = Annotated[timedelta, BeforeValidator(_duration)]
PositiveDuration = Annotated[Duration, Field(gt=timedelta(0))]
ChannelName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_sections_are_absent(cls, given: Any) -> Any:
        """YAML reads a key with only comments below it as null."""
        if not isinstance(given, dict):
            return {} if given is None else given
        empty = {name for name, field in cls.model_fields.items() if field.default == {}}
        return {k: v for k, v in given.items() if v is not None or k not in empty}

    def choices(self, exclude: Iterable[str] = ()) -> dict[str, Any]:
        """What the user wrote, which stays the same when a release changes a default."""
        return self.model_dump(mode="json", exclude_unset=True, exclude=set(exclude))

    def fingerprint(self) -> str:
        return digest(self.model_dump_json())
