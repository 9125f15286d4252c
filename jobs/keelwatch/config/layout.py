"""The parts of a file's layout that the config states. The rest is found in the file."""

from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from keelwatch_udfs.engine.settings import Settings


def _existing_zone(zone: str) -> str:
    if zone != "UTC" and zone not in available_timezones():
        raise ValueError("use an IANA time zone, such as Europe/Oslo or Etc/GMT-9")
    return zone


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Zone = Annotated[str, AfterValidator(_existing_zone)]
Row = Annotated[int, Field(ge=1)]
# A column is given by its name, or by its number from 1.
Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class StatedLayout(Settings):
    """None leaves a part to be found, and an empty list says that the file has no such part."""

    separator: Annotated[str, Field(pattern=r"^[\t -~]$")] | None = None
    header_rows: Annotated[tuple[Row, ...], BeforeValidator(_listed)] | None = None
    units_row: Annotated[tuple[Row, ...], BeforeValidator(_listed), Field(max_length=1)] | None = (
        None
    )
    data_row: Row | None = None
    names: Texts | None = None
    short_rows: Literal["pad", "reject"] | None = None

    time: Annotated[Texts, Field(min_length=1)] | None = None
    times: dict[str, Texts] = {}  # by column of values
    time_format: str | None = None
    time_zone: Zone | None = None
    zone: str | None = None

    shape: Literal["wide", "long"] | None = None
    tag: Texts | None = None
    value: str | None = None
    unit: str | None = None
    units: dict[str, str] = {}  # by column of values, the column of its units
    quality: Texts | None = None
    qualities: dict[str, Texts] = {}
    good: Texts | None = None
    device: str | None = None
    devices: dict[str, str | None] = {}  # the engine that each stands for, if any
    readings: Texts = ()
    ignore: Texts = ()
    repeats: Literal["last"] | None = None
