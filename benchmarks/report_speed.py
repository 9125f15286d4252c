"""The report of a large fleet with a long history: time to build, page sizes, time to open.

One ship is simulated and run. Its scored days are then repeated back in time, and its files are
linked under every other ship's name.
"""

import argparse
import os
import shutil
import tempfile
import time
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from playwright.sync_api import sync_playwright

from common import KEELWATCH, Verdicts, measure
from keelwatch.lake import tables
from keelwatch.lake.engine_files import Change, EngineKey, midnight
from keelwatch.lake.store import Lake, Record
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.fleet import plan_fleet

LEARNING_DAYS, CYCLE_DAYS = 10, 24
DAYS_PER_FILE = 3  # about what nightly runs leave in gold/residuals
REPEATED = (tables.WINDOWS, tables.SEGMENTS, tables.DATA_QUALITY, tables.SCORES, tables.RESIDUALS)


def run_one_ship(folder: Path) -> Lake:
    (ship,) = plan_fleet(
        1, LEARNING_DAYS + CYCLE_DAYS, 5, constant_speed_share=0, faults_per_ship=0
    )
    onset = midnight(ship.start) + timedelta(days=LEARNING_DAYS + CYCLE_DAYS // 2)
    fault = Fault("injector_blocked", onset, onset, -60.0, cylinder=3)
    write_fleet([replace(ship, faults=(fault,))], folder, 60, announce=lambda _: None)
    (folder / "fleet.yaml").write_text(f"learning: {{span: {LEARNING_DAYS}d}}")
    places = ["--landing", folder / "landing", "--lake", folder / "lake"]
    measure([*KEELWATCH, "run", *places, "--config", folder / "fleet.yaml"], folder)
    return Lake(folder / "lake")


def earlier(rows: pa.Table, days: int) -> pa.Table:
    for place, field in enumerate(rows.schema):
        if pa.types.is_temporal(field.type):
            moved = pc.subtract(rows[place].cast(pa.timestamp("us", "UTC")), timedelta(days=days))
            rows = rows.set_column(place, field, moved.cast(field.type))
    return rows


def replicate(seed: Lake, lake: Lake, ships: int, days: int) -> date:
    """Every ship has the seed's open alert, which is the worst case. Gives the first day."""
    statuses = seed.read(tables.VESSEL_DAYS)
    last = pc.max(statuses["day"]).as_py()
    original = EngineKey(statuses["vessel_id"][0].as_py(), statuses["engine_id"][0].as_py())
    engines = [EngineKey(f"ship-{number:03}", original.engine_id) for number in range(ships)]
    first = last - timedelta(days=days - 1)

    def history(rows: pa.Table) -> pa.Table:
        cycle = rows.filter(pc.field("day") > last - timedelta(days=CYCLE_DAYS))
        whole = pa.concat_tables(earlier(cycle, back) for back in range(0, days, CYCLE_DAYS))
        return whole.filter(pc.field("day") >= first)

    for table in (*REPEATED, tables.PATTERNS):
        rows, target = seed.engine_files(table)(original).read(), lake.engine_files(table)(original)
        if table in REPEATED:
            rows = history(rows).sort_by("day")
        starts = [first + timedelta(days=n) for n in range(0, days, DAYS_PER_FILE)]
        step = timedelta(days=DAYS_PER_FILE)
        pieces = [
            rows.filter((pc.field("day") >= s) & (pc.field("day") < s + step)) for s in starts
        ]
        files = [target.write(p) for p in (pieces if table in REPEATED else [rows]) if len(p)]
        change, folder = Change(), Path(target.folder.path)
        for engine in engines:
            (folder / engine.vessel_id).mkdir()
            for file in files:
                path = f"{engine.vessel_id}/{Path(file.path).name}"
                os.link(folder / file.path, folder / path)
                change.added.append(replace(file, engine=engine, path=path))
        lake.commit(table, [change])

    def renamed(row: Record, engine: EngineKey) -> Record:
        own = {"alert_id": digest(row["alert_id"], engine)} if "alert_id" in row else {}
        return row | own | engine._asdict()

    for table in (tables.VESSEL_DAYS, tables.ALERTS, tables.ALERT_DAYS, tables.LINEAGE):
        records = (
            history(statuses) if table is tables.VESSEL_DAYS else seed.read(table)
        ).to_pylist()
        lake.put(table, [renamed(row, engine) for engine in engines for row in records])
    return first


def seconds_to_open(page: Path) -> float:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ships", type=int, default=100)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--seed-lake", help="a lake with one scored ship, in place of simulating")
    options = parser.parse_args()
    verdicts = Verdicts()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        seed = Lake(options.seed_lake) if options.seed_lake else run_one_ship(folder)

        def report(name: str, *arguments: str) -> float:
            result = measure([*KEELWATCH, "report", "--lake", folder / name, *arguments], folder)
            summary = next(line for line in result.output.splitlines() if line.startswith("report"))
            print(f"{' '.join([name, *arguments])}: {summary}, peak {result.total_gb:.2f} GB")
            return result.seconds

        def check_pages(span: str) -> None:
            pages = folder / "long" / "report"
            largest = max(page.stat().st_size for page in pages.glob("engines/*")) / 1e6
            verdicts.at_most(f"Largest engine page of {span}, MB", largest, 3)
            opening = seconds_to_open(pages / "index.html")
            verdicts.at_most(f"Seconds to open the fleet page of {span}", opening, 2)

        replicate(seed, Lake(folder / "short").create(), options.ships, 40)
        first = replicate(seed, Lake(folder / "long").create(), options.ships, options.days)
        short, night = report("short"), report("long")
        verdicts.at_most(f"Seconds for a night of {options.ships} ships", night, 25)
        verdicts.at_most(f"Time with {options.days} days over time with 40", night / short, 1.25)
        print(f"With nothing new: {report('long'):.1f} s")
        check_pages("the recent span")
        print(f"For all {options.days} days: {report('long', '--from', str(first)):.1f} s")
        check_pages(f"{options.days} days")
    verdicts.exit()


if __name__ == "__main__":
    main()
