"""A catch-up from files to the report, beside the first release's code on today's libraries."""

import argparse
import os
import subprocess
import tarfile
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from common import KEELWATCH, Measured, Verdicts, measure
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import ALERTS, VESSEL_DAYS
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.simulation.fleet import plan_fleet

RELEASE = "e1dc635"
LAST_DAY = date(2026, 12, 1)


def released_code(folder: Path) -> str:
    """Gives the PYTHONPATH under which it, and not today's, is imported."""
    archive = folder / "release.tar"
    command = ["git", "archive", f"--output={archive}", RELEASE, "jobs", "udfs"]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    with tarfile.open(archive) as code:
        code.extractall(folder, filter="data")
    return os.pathsep.join(str(folder / part) for part in ("jobs", "udfs"))


def both(folder: Path, release: str, ships: int, days: int, seed: int) -> list[Measured]:
    fleet = plan_fleet(ships, days, seed, start=LAST_DAY - timedelta(days=days))
    write_fleet(fleet, folder, 120, announce=lambda _: None)
    run = [*KEELWATCH, "run", f"--landing={folder / 'landing'}", f"--config={folder}/fleet.yaml"]
    return [
        measure(["env", f"PYTHONPATH={path}", *run, f"--lake={folder / name}"], folder)
        for name, path in (("ours", ""), ("theirs", release))
    ]


def faults_found(folder: Path, lake: Lake) -> int:
    faults = pd.read_csv(folder / "faults.csv", parse_dates=["started_at"])
    alerts = lake.records(ALERTS)
    return sum(
        any(a["vessel_id"] == f.vessel_id and a["raised_at"] >= f.started_at for a in alerts)
        for f in faults.itertuples()
    )


def check_work(folder: Path, verdicts: Verdicts) -> None:
    """Detection has changed since the release, so the alerts themselves differ."""
    lakes = Lake(folder / "ours"), Lake(folder / "theirs")
    own, other = (
        sorted((row["vessel_id"], row["day"]) for row in lake.records(VESSEL_DAYS))
        for lake in lakes
    )
    verdicts.holds(f"The same {len(own):,} engine-days have a status", own == other)
    print("Alerts: ours {}, theirs {}".format(*(len(lake.records(ALERTS)) for lake in lakes)))
    verdicts.at_least("Faults followed by an alert", *(faults_found(folder, own) for own in lakes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    seed, verdicts = parser.parse_args().seed, Verdicts()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        release = released_code(scratch)
        both(scratch / "warm-up", release, 2, 45, seed)  # numba compiles once for each install
        for ships, days in ((2, 730), (8, 130)):
            folder, size = scratch / f"{ships}x{days}", f"{ships} ships, {days} days"
            ours, theirs = both(folder, release, ships, days, seed)
            print(*(line for line in ours.output.splitlines() if line[0].isalpha()), sep="\n")
            print(f"{size}: {ours}\n{RELEASE}: {theirs}")
            verdicts.at_least(f"{size}, times as fast", theirs.seconds / ours.seconds, 3)
            check_work(folder, verdicts)
    verdicts.exit()


if __name__ == "__main__":
    main()
