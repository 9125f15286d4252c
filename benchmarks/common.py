"""What the benchmarks share: measured child processes, and a verdict against a target."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

KEELWATCH = [sys.executable, "-m", "keelwatch"]
EXAMPLES = Path(__file__).parents[1] / "examples"


@dataclass(frozen=True)
class Measured:
    seconds: float
    output: str
    # Peaks of resident memory in GB: the command, its largest Python worker, its JVM, and all.
    driver_gb: float
    worker_gb: float
    jvm_gb: float
    total_gb: float

    def __str__(self) -> str:
        memory = f"driver {self.driver_gb:.2f}, worker {self.worker_gb:.2f}, JVM {self.jvm_gb:.2f}"
        return f"{self.seconds:.1f} s; GB: {memory}, all {self.total_gb:.2f}"

    @property
    def reported(self) -> Any:
        """The JSON on the command's last line."""
        return json.loads(self.output.splitlines()[-1])


def measure(
    command: Sequence[str | Path], scratch: Path, allowed: tuple[int, ...] = (0,)
) -> Measured:
    peaks, out, errors = [0.0] * 4, scratch / "stdout.log", scratch / "stderr.log"
    with out.open("w") as stdout, errors.open("w") as stderr:
        began = time.perf_counter()
        child = psutil.Popen(list(map(str, command)), stdout=stdout, stderr=stderr)
        while True:
            with suppress(psutil.TimeoutExpired):
                code = child.wait(0.1)
                break
            with suppress(psutil.Error):
                sizes = [(p.name(), p.memory_info().rss / 1e9) for p in child.children(True)]
                own = child.memory_info().rss / 1e9
                jvm = sum(size for name, size in sizes if name == "java")
                worker = max((size for name, size in sizes if name != "java"), default=0.0)
                now = own, worker, jvm, own + sum(size for _, size in sizes)
                peaks = list(map(max, peaks, now, strict=True))
        seconds = time.perf_counter() - began
    if code not in allowed:
        raise subprocess.SubprocessError(f"{command} failed:\n{errors.read_text()[-3000:]}")
    return Measured(seconds, out.read_text(), *peaks)


def rate(count: int, months: float) -> str:
    """Alerts a month, with the exact 95 % interval of a Poisson count."""
    from scipy.special import gammaincinv

    low, high = gammaincinv(count, 0.025) if count else 0.0, gammaincinv(count + 1, 0.975)
    interval = f"{low / months:.2f} to {high / months:.2f}"
    return f"{count} in {months:.1f} months, {count / months:.2f} a month ({interval})"


class Verdicts:
    def __init__(self) -> None:
        self.missed = 0

    def at_least(self, what: str, value: float, target: float) -> None:
        self.holds(f"{what}: {value:.3g} (target at least {target:g})", value >= target)

    def at_most(self, what: str, value: float, target: float) -> None:
        self.holds(f"{what}: {value:.3g} (target at most {target:g})", value <= target)

    def holds(self, what: str, is_true: bool) -> None:
        print(f"{'met   ' if is_true else 'MISSED'} {what}", flush=True)
        self.missed += not is_true

    def exit(self) -> None:
        sys.exit(min(self.missed, 1))
