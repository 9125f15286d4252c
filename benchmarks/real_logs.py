"""`keelwatch run` from files to a report, on the public logs of real machines."""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from common import EXAMPLES, KEELWATCH, Verdicts, measure
from keelwatch.lake.store import Lake, by_engine
from keelwatch.lake.tables import ALERTS, VESSEL_DAYS
from keelwatch.report.folder import engine_path


def land_gunnerus(data: Path, landing: Path) -> Path:
    shutil.copytree(data / "gunnerus", landing / "gunnerus", copy_function=shutil.copyfile)
    return EXAMPLES / "gunnerus.yaml"


def land_turbines(data: Path, landing: Path) -> Path:
    for file in (data / "la_haute_borne").glob("*.csv.gz"):
        folder = landing / file.name.removesuffix(".csv.gz")
        folder.mkdir(parents=True)
        shutil.copyfile(file, folder / file.name)
    return data / "la_haute_borne" / "fleet.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds gunnerus/ and la_haute_borne/")
    parser.add_argument("--keep", type=Path, help="leave the lakes here")
    options, verdicts = parser.parse_args(), Verdicts()
    with tempfile.TemporaryDirectory() as scratch:
        for name, land in (("gunnerus", land_gunnerus), ("la_haute_borne", land_turbines)):
            folder = (options.keep or Path(scratch)) / name
            config = land(options.data, folder / "landing")
            places = [f"--{part}={folder / part}" for part in ("landing", "lake")]
            print(f"{name}: {measure([*KEELWATCH, 'run', *places, f'--config={config}'], folder)}")
            lake = Lake(folder / "lake")
            alerts = by_engine(lake.records(ALERTS))
            for engine, days in by_engine(lake.records(VESSEL_DAYS)).items():
                statuses = dict(Counter(day["status"] for day in days))
                has_page = (lake.root / "report" / engine_path(engine)).exists()
                verdicts.holds(
                    f"{engine} has a page: {len(alerts[engine])} alerts, {statuses}", has_page
                )
    verdicts.exit()


if __name__ == "__main__":
    main()
