"""One CSV of over 5 GB: its time, its memory, and that every row arrives."""

import tempfile
from pathlib import Path

from common import KEELWATCH, Verdicts, measure
from keelwatch.lake.store import Lake
from keelwatch.lake.tables import READINGS
from keelwatch.stages.simulation import write_fleet
from keelwatch_udfs.simulation.fleet import plan_fleet

DAYS = 300


def main() -> None:
    verdicts, lines = Verdicts(), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_fleet(plan_fleet(1, DAYS, 7), folder, 1, announce=lambda _: None)
        days = sorted(folder.glob("landing/*/*.csv"))
        whole = days[0].with_name("whole.csv")
        with whole.open("wb") as file:
            for day in days:
                header, _, rows = day.read_bytes().partition(b"\n")
                file.write(rows if lines else header + b"\n" + rows)
                lines += rows.count(b"\n")
                day.unlink()
        paths = [f"--{name}={folder / name}" for name in ("landing", "lake")]
        result = measure([*KEELWATCH, "ingest", *paths], folder)
        print(f"{whole.stat().st_size / 1e9:.2f} GB, {lines:,} rows: {result}")
        verdicts.holds(
            "Every row is stored", Lake(folder / "lake").delta(READINGS).count() == lines
        )
        verdicts.at_most("The largest Python worker, GB", result.worker_gb, 2)
    verdicts.exit()


if __name__ == "__main__":
    main()
