"""Writes released-lake.tar.xz. Run it with the Python of a checkout of e1dc635, on its own lock.

Two simulated ships send 24 days. The lake has had 20 of them, and `later/` holds the rest.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "dags"))

from keelwatch.lake.store import Lake
from keelwatch.lake.tables import ALERTS
from keelwatch_udfs.simulation.faults import Fault
from keelwatch_udfs.simulation.fleet import plan_fleet, simulate_days
from recording import recording_server

START = date(2026, 1, 5)
CONFIG = """\
window: 20min
learning: {span: 7d, retrain_every_days: 9}
lscp: {detectors: 4, neighbours: [5, 20]}
forecaster: {steps: 10, hidden: 8}
notify:
  office: {url: "json://${OFFICE}"}
"""
TAGS = "timestamp|RPM$|SPEED|LOAD|EXH GAS OUTLET|SCAV AIR PRESS|LO INLET"


def day(number):
    return START + timedelta(days=number)


def write_files(folder):
    ships = plan_fleet(2, 24, 5, constant_speed_share=0, faults_per_ship=0)
    for ship, cylinder, size in zip(ships, (3, 2), (-60.0, -45.0), strict=True):
        at = datetime(2026, 1, 12 + cylinder, 12, tzinfo=UTC)
        fault = Fault("injector_blocked", at, at, size, cylinder=cylinder)
        (folder / ship.vessel_id).mkdir(parents=True)
        for number, rows in enumerate(simulate_days(replace(ship, faults=(fault,)), 300)):
            file = folder / ship.vessel_id / f"{day(number)}.csv"
            rows.filter(regex=TAGS).to_csv(file, index=False)


def build(root):
    def keelwatch(*words):
        subprocess.run([sys.executable, "-m", "keelwatch", *map(str, words)], check=True, cwd=root)

    def land(numbers):
        for file in (f for n in numbers for f in root.glob(f"later/*/{day(n)}.csv")):
            (root / "landing" / file.parent.name).mkdir(parents=True, exist_ok=True)
            file.rename(root / "landing" / file.parent.name / file.name)
        keelwatch("run")

    os.environ.update(KEELWATCH_LAKE="lake", KEELWATCH_LANDING="landing")
    os.environ.update(KEELWATCH_CONFIG="fleet.yaml")
    (root / "fleet.yaml").write_text(CONFIG)
    write_files(root / "later")
    land(range(19))
    alerts = {(a["vessel_id"], a["cylinder"]): a for a in Lake(root / "lake").records(ALERTS)}
    first, second = alerts["ship-001", 3], alerts["ship-002", 2]
    keelwatch("alerts")
    keelwatch("confirm", first["alert_id"], "--note", "Injector 3 to be renewed in port")
    keelwatch("dismiss", second["alert_id"], "--note", "Known since the last overhaul")
    keelwatch("events", "add", "maintenance", "--vessel=ship-002", f"--at={day(4)}", "--note=Oil")
    keelwatch("models", "rollback", "--vessel=ship-001")
    land([19])
    keelwatch("maintain", f"--expire-after-days={(datetime.now(UTC).date() - day(6)).days}")
    for file in (file for n in range(10) for file in root.glob(f"landing/*/{day(n)}.csv")):
        file.unlink()
    # The report's pages, and a remark in each table's first commit, name the scratch folder.
    shutil.rmtree(root / "lake/report")
    for commit in root.glob(f"lake/*/*/_delta_log/{0:020}.json"):
        commit.write_text(commit.read_text().replace(str(root), "/fleet"))


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


with tempfile.TemporaryDirectory() as scratch, recording_server() as office:
    os.environ["OFFICE"] = office.url.removeprefix("http://")
    build(Path(scratch))
    with tarfile.open(Path(__file__).with_name("released-lake.tar.xz"), "w:xz") as archive:
        for part in sorted(Path(scratch).iterdir()):
            archive.add(part, part.name, filter=anonymous)
