"""Writing a simulated fleet as a landing area, with its config and its planted faults."""

import multiprocessing
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import yaml

from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.simulation.fleet import Ship, simulate_days, tag_table, truth_table

if TYPE_CHECKING:
    from keelwatch_udfs.preparation.windows import Windows

_OUTPUTS = ("landing", "fleet.yaml", "faults.csv")


def write_fleet(
    ships: list[Ship],
    out: Path,
    interval: int,
    file_format: str = "csv",
    announce: Callable[[str], None] = print,
) -> None:
    """Does nothing if `out` already holds this fleet, and never overwrites anything else."""
    stamp, recipe = out / ".simulated", digest(ships, interval, file_format)
    if not stamp.exists() or stamp.read_text() != recipe:
        if taken := [out / name for name in _OUTPUTS if (out / name).exists()]:
            raise KeelwatchError(f"{taken[0]} already exists. Remove it, or choose another --out.")
    elif (out / "faults.csv").exists():
        return
    out.mkdir(parents=True, exist_ok=True)
    stamp.write_text(recipe)
    write = partial(
        _write_ship, landing=out / "landing", interval=interval, file_format=file_format
    )
    announce(f"simulating {len(ships)} ships")
    with ProcessPoolExecutor(
        min(len(ships), multiprocessing.cpu_count()), multiprocessing.get_context("spawn")
    ) as pool:
        for done, _ in enumerate(pool.map(write, ships), start=1):
            announce(f"simulated {done} of {len(ships)} ships")
    vessels = {ship.vessel_id: _vessel_config(ship) for ship in ships}
    config = yaml.safe_dump({"vessels": vessels}, allow_unicode=True, sort_keys=False)
    (out / "fleet.yaml").write_text(config, "utf-8")
    truth_table(ships).to_csv(out / "faults.csv", index=False, date_format="%Y-%m-%dT%H:%M:%SZ")


def windows_of(ship: Ship, interval: int = 60, engine_id: str | None = None) -> Windows:
    """An engine's ten-minute windows with no files and no lake, for trying out a method."""
    import pandas as pd

    from keelwatch.config.fleet import Config
    from keelwatch.reading.tags import TagMap
    from keelwatch_udfs.preparation.day import prepare_day
    from keelwatch_udfs.preparation.windows import Windows

    config = Config.model_validate({"defaults": _vessel_config(ship)})
    engine_id, days = engine_id or ship.engine_id, []
    tags, profile = TagMap(config, ship.vessel_id), config.profile(ship.vessel_id, engine_id)
    for rows in simulate_days(ship, interval):
        times, values = pd.DatetimeIndex(rows.pop("timestamp")).as_unit("us"), {}
        for tag in rows:
            to = tags.destination(tag, None)
            if to.channel and to.engine_id in (None, engine_id):
                values[to.channel] = to.converted(pa.array(rows[tag].to_numpy())).to_numpy()
        days.append(prepare_day(times[0].date(), times.asi8, values, profile, config.window))
    return Windows.from_days(days, profile, config.window)


def _vessel_config(ship: Ship) -> dict[str, object]:
    if ship.style == "default" and len(ship.engines) == 1:
        return {"profile": ship.engine_type}
    tags: dict[str | None, dict[str, object]] = defaultdict(dict)
    for tag, engine_id, channel, unit in tag_table(ship).itertuples(index=False):
        if channel is not None:
            tags[engine_id][tag] = {"channel": channel, "unit": unit} if unit else channel
    engines = {e.engine_id: {"profile": e.profile, "tags": tags[e.engine_id]} for e in ship.engines}
    return {"tags": tags[None], "engines": engines}


def _write_ship(ship: Ship, landing: Path, interval: int, file_format: str) -> None:
    folder = landing / ship.vessel_id
    folder.mkdir(parents=True, exist_ok=True)
    for frame in simulate_days(ship, interval):
        path = folder / f"{frame['timestamp'].iloc[0]:%Y-%m-%d}.{file_format}"
        # From arrays, because pandas takes longer over each column than writing it does.
        names, times = list(frame.columns), frame.pop("timestamp").to_numpy("datetime64[s]")
        rows = pa.table([times, *frame.to_numpy().T], names=names)
        if file_format == "csv":
            pyarrow.csv.write_csv(rows, path)
        else:
            pq.write_table(rows, path, compression="zstd")
