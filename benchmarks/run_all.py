"""Every benchmark in turn, which takes about two hours on two cores.

Exits with status 1 if a target is missed.
docs/performance.md and docs/detection.md hold the figures.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from common import KEELWATCH

HERE = Path(__file__).parent
# In a command, {work} is a scratch folder and {data} the folder of public data.
ROWS = {
    "lscp": [
        "lscp_speed.py",
        "lscp_speed.py --rows 2000",
        "lscp_speed.py --rows 375000 --alone",
        "lscp_speed.py --rows 5000 --columns 40",
    ],
    "ingest": ["ingest_speed.py", "ingest_speed.py --long --ship-days 12", "large_file.py"],
    "paper": ["ingest_speed.py --paper"],
    "forecaster": ["forecaster_speed.py"],
    "catch-up": ["catch_up.py"],
    "nights": [
        "night_speed.py history --keep {work}",
        "night_speed.py fleet --keep {work}",
        "night_speed.py engines --keep {work} --repeats 1",
        *(f"dag_speed.py {{work}}/{size}" for size in ("10x40", "100x40")),
        *(f"command_speed.py {{work}}/{size}" for size in ("10x40", "100x40")),
    ],
    "report": ["report_speed.py"],
    "detection": [
        "keelwatch simulate --out {work}/fleet --ships 52 --days 130 --seed 2029 --interval 60 "
        "--format parquet --size small --faults-per-ship 2",
        "keelwatch run --landing {work}/fleet/landing --lake {work}/fleet/lake "
        "--config {work}/fleet/fleet.yaml",
        "keelwatch evaluate --lake {work}/fleet/lake --faults {work}/fleet/faults.csv",
        "ablation.py {work}/fleet",
    ],
    "public": [
        "real_logs.py {data}",
        "gunnerus.py {data}/gunnerus",
        "skab.py {data}/skab",
        "odds.py {data}/odds",
        "odds.py {data}/odds --largest-k 150",
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help=f"some of {','.join(ROWS)}")
    parser.add_argument("--data", help="holds gunnerus/, la_haute_borne/, skab/ and odds/")
    options, missed = parser.parse_args(), []
    names = (
        options.only.split(",")
        if options.only
        else [n for n in ROWS if options.data or n != "public"]
    )
    if set(names) - ROWS.keys() or ("public" in names and not options.data):
        parser.error(f"--only takes {', '.join(ROWS)}, and public needs --data")
    with tempfile.TemporaryDirectory() as work:
        for line in (line for name in names for line in ROWS[name]):
            print(f"\n== {line}", flush=True)
            program, *arguments = (w.format(work=work, data=options.data) for w in line.split())
            start = KEELWATCH if program == "keelwatch" else [sys.executable, HERE / program]
            if subprocess.run([*start, *arguments]).returncode:
                missed.append(line)
    sys.exit("\nMissed a target, or failed:\n" + "\n".join(missed) if missed else 0)


if __name__ == "__main__":
    main()
