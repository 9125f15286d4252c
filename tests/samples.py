"""Tiny landed files, and reading one without a lake."""

import io
import json
import zipfile

import pandas as pd

from keelwatch.config.fleet import Config
from keelwatch.config.location import Location
from keelwatch.reading import readings
from keelwatch.reading.file import FileReader
from keelwatch.reading.tags import TagMap

CLEAN = """timestamp,ME1 RPM,ME1 LO INLET PRESS,ME1 CYL2 EXH GAS OUTLET TEMP
2026-03-14 23:59:58,97.5,2.59,301.25
2026-03-14 23:59:59,98,2.61,302.5
2026-03-15 00:00:00,98.5,2.6,303.75
"""
TIMES = pd.date_range("2026-03-14 23:59:58", periods=3, freq="s", tz="UTC", unit="us")
VALUES = {
    "cyl2_exhaust_temp_c": [301.25, 302.5, 303.75],
    "engine_speed_rpm": [97.5, 98.0, 98.5],
    "lube_oil_inlet_press_bar": [2.59, 2.61, 2.6],
}
EXPECTED = pd.DataFrame(VALUES, TIMES.rename("read_at"))
WIDE = pd.read_csv(io.StringIO(CLEAN))
LONG = WIDE.melt("timestamp", var_name="tag").sort_values("timestamp", kind="stable")


def reader(folder, name, content, beside=None, **vessel):
    for path, data in {name: content, **(beside or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data.encode() if isinstance(data, str) else data)
    tags = TagMap(Config.model_validate({"defaults": vessel}), "ship")
    lists = {path: Location.parse(folder / path) for path in beside or ()}
    return FileReader(Location.parse(folder / name), name, tags, lists)


def rows_of(file, engine="ME1"):
    pieces = [piece for engine_id, _, piece in file if engine_id == engine]
    return readings.combine(pieces).to_pandas().set_index("read_at").sort_index(axis="columns")


def values_of(file, with_unmapped=False):
    """By engine and channel, as in `ME1 power_kw`, and then by time."""
    found = {}
    for engine_id, _, piece in file:
        times = piece[readings.TIME].to_pylist()
        for name in piece.column_names[1:]:
            for at, value in zip(times, piece[name].to_pylist(), strict=True):
                if value is not None and (with_unmapped or ":" not in name):
                    value = round(value, 5) if isinstance(value, float) else value
                    found.setdefault(f"{engine_id} {name}", {})[at] = value
    return found


def read(folder, name, content, beside=None, **vessel):
    return rows_of(reader(folder, name, content, beside, **vessel))


def assert_clean(frame):
    pd.testing.assert_frame_equal(frame, EXPECTED, check_freq=False, check_index_type=False)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def json_lines(frame):
    return "".join(json.dumps(row) + "\n" for row in frame.to_dict("records"))


def log(first, seconds, rpm=90.0, step=60, **more):
    """CSV text of a steady engine."""
    times = pd.date_range(first, periods=seconds // step, freq=f"{step}s")
    return pd.DataFrame({"timestamp": times, "ME1 RPM": rpm, **more}).to_csv(index=False)
