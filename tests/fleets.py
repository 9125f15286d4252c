"""A landing folder, a config and a lake to run, and the small fleet that most tests share."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pandas as pd
import yaml
from typer.testing import CliRunner

from keelwatch.cli.app import app
from keelwatch.config.load import load_config
from keelwatch.config.location import Location
from keelwatch.lake.engine_files import Change
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import RUNS, TABLES
from keelwatch.planning.scope import Scope
from keelwatch.stages.pipeline import STAGES, run_stages
from keelwatch.stages.run import Run
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.fleet import plan_fleet

START, DAYS = date(2026, 1, 5), 14
FAULT_AT = datetime(2026, 1, 15, 12, tzinfo=UTC)
FAULTY, HEALTHY = (ship.vessel_id for ship in plan_fleet(2, 1, 0))
QUICK = {
    "learning": {"span": "7d", "retrain_every_days": 6},
    "forecaster": {"steps": 10},
}


def day(number):
    return START + timedelta(days=number)


@dataclass
class Ran:
    done: dict[str, int]
    failures: list[dict]
    notes: list[str]
    told: list[str]


class Site:
    runner = Run

    def __init__(self, root: Path):
        self.root, self.landing, self.config = root, root / "landing", root / "fleet.yaml"
        self.landing.mkdir(parents=True, exist_ok=True)
        if not self.config.exists():
            self.configure()

    @property
    def lake(self):
        return Lake(self.root / "lake")

    def configure(self, **settings):
        self.config.write_text(yaml.safe_dump(QUICK | settings, allow_unicode=True), "utf-8")

    def land(self, path, content):
        file = self.landing / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def start(self, **scope):
        """Without a config file, it goes without --config."""
        config = load_config(self.config if self.config.exists() else None)
        return self.runner(self.lake, config, Scope(**scope))

    def run(self, *stages, **scope):
        run, told = self.start(**scope), []
        run.tell = told.append
        done = list(run_stages(run, stages or STAGES, Location.parse(self.landing)))
        return Ran(
            {finished.stage: finished.outcome.done for finished in done},
            [failure for finished in done for failure in finished.outcome.failures],
            [note for finished in done for note in finished.outcome.notes],
            told,
        )

    def cli(self, *arguments):
        """Runs a command in this process, so that it shares the Spark session."""
        paths = {"LAKE": self.root / "lake", "LANDING": self.landing, "CONFIG": self.config}
        env = {f"KEELWATCH_{name}": str(path) for name, path in paths.items()}
        return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)

    def frame(self, table, **equal):
        rows = self.lake.read(table).sort_by([(name, "ascending") for name in table.key])
        rows = rows.select(sorted(rows.column_names)).to_pandas()
        for name, value in equal.items():
            rows = rows[rows[name] == value]
        return rows.reset_index(drop=True)


def write_small_fleet(site):
    """Two ships for two weeks. Cylinder 3 of the first runs 60 K cold from FAULT_AT on."""
    first, second = plan_fleet(2, DAYS, 5, constant_speed_share=0, faults_per_ship=0)
    fault = Fault("injector_blocked", FAULT_AT, FAULT_AT, -60.0, cylinder=3)
    site.landing.rmdir()
    site.config.unlink()
    write_fleet([replace(first, faults=(fault,)), second], site.root, 60, announce=lambda _: None)
    site.configure()


def set_rows(lake, table, records):
    """A partitioned table then holds just these."""
    stored = lake.engine_files(table)
    lake.commit(table, [Change(removed=list(stored(engine).files)) for engine in stored.engines])
    lake.put(table, records)


def assert_same_tables(one, other, layers=("bronze", "silver", "models", "gold", "ops")):
    for table in TABLES:
        if table.name.startswith(layers) and table is not RUNS:
            pd.testing.assert_frame_equal(
                one.frame(table), other.frame(table), check_exact=True, obj=table.name
            )
