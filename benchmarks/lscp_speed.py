"""Time Keelwatch's LSCP against PyOD's on one core, and check that their scores agree.

Exits with status 1 if a speed target is missed or the scores differ.
"""

import argparse
import pickle
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyod.models.lof import LOF
from pyod.models.lscp import LSCP as PyodLSCP
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from common import Verdicts
from keelwatch_udfs.lscp.detector import LSCP
from keelwatch_udfs.lscp.ensemble import Ensemble

NIGHT_ROWS = 144
NIGHTS = 5
FIT_TARGET, SCORE_TARGET = 100, 50
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Run:
    fit_s: float
    night_s: float
    model_mb: float
    training_scores: np.ndarray
    night_scores: np.ndarray

    def __str__(self) -> str:
        return f"fit {self.fit_s:.2f} s, a night {self.night_s:.3f} s, {self.model_mb:.1f} MB"


def engine_rows(rows: int, columns: int, seed: int) -> np.ndarray:
    """Standardised channels that follow load, weather and fouling, each with its own noise."""
    random = np.random.default_rng(seed)
    leg = np.arange(rows) // 72
    load = random.choice([0.35, 0.55, 0.7, 0.85], leg[-1] + 1)[leg] + random.normal(0, 0.04, rows)
    day = np.arange(rows) / 144
    air = np.sin(day / 9) + 0.3 * np.sin(2 * np.pi * day) + random.normal(0, 0.1, rows)
    sea = np.sin(day / 14 + 1) + random.normal(0, 0.1, rows)
    causes = np.column_stack([load, load**2, air, sea, day / day[-1]])
    weights = random.normal(size=(5, columns)) * np.array([[5.0], [3.0], [0.3], [0.2], [0.2]])
    channels = causes @ weights
    channels /= channels.std(axis=0)
    channels += random.normal(size=(rows, columns)) * random.uniform(0.03, 0.15, columns)
    faulty = random.choice(rows, rows // 500, replace=False)
    channels[faulty, random.integers(columns, size=len(faulty))] += 2.0
    return (channels - channels.mean(axis=0)) / channels.std(axis=0)


def timed[Result](work: Callable[[], Result]) -> tuple[float, Result]:
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def timed_nights(night: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    seconds, scores = zip(*(timed(night) for _ in range(NIGHTS)), strict=True)
    return statistics.median(seconds), scores[0]


def run_ours(history: np.ndarray, night: np.ndarray, ks: list[int], seed: int, file: Path) -> Run:
    def load_and_score() -> np.ndarray:
        with np.load(file) as arrays:
            return Ensemble(**arrays).score(night)

    warm_up_s, _ = timed(lambda: LSCP(ks).fit(history[:200]).decision_function(night))
    print(f"Compiling or loading our kernels, once a process and not counted: {warm_up_s:.1f} s")
    fit_s, detector = timed(lambda: LSCP(ks, random_state=seed).fit(history))
    np.savez(file, **vars(detector.ensemble_))
    night_s, scores = timed_nights(load_and_score)
    return Run(fit_s, night_s, file.stat().st_size / 1e6, detector.decision_scores_, scores)


def run_pyod(history: np.ndarray, night: np.ndarray, ks: list[int], seed: int, file: Path) -> Run:
    def load_and_score() -> np.ndarray:
        with file.open("rb") as stream:
            loaded = pickle.load(stream)
        # PyOD draws subspaces at every call. Rewinding gives those of its fit, which are ours.
        loaded.random_state_ = np.random.RandomState(seed)
        return loaded.decision_function(night)

    detectors = [LOF(n_neighbors=k) for k in ks]
    fit_s, detector = timed(lambda: PyodLSCP(detectors, random_state=seed).fit(history))
    with file.open("wb") as stream:
        pickle.dump(detector, stream, pickle.HIGHEST_PROTOCOL)
    night_s, scores = timed_nights(load_and_score)
    return Run(fit_s, night_s, file.stat().st_size / 1e6, detector.decision_scores_, scores)


def report(ours: Run, pyod: Run) -> None:
    verdicts = Verdicts()
    print(f"PyOD: {pyod}")
    verdicts.at_least("Fit, times as fast", pyod.fit_s / ours.fit_s, FIT_TARGET)
    verdicts.at_least("Load and score, times as fast", pyod.night_s / ours.night_s, SCORE_TARGET)
    gaps = np.r_[ours.training_scores - pyod.training_scores, ours.night_scores - pyod.night_scores]
    verdicts.at_most("Largest difference of a score", np.abs(gaps).max(), TOLERANCE)
    verdicts.exit()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=37_523, help="training rows, over 150")
    parser.add_argument("--columns", type=int, default=14)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--alone", action="store_true", help="leave out PyOD")
    arguments = parser.parse_args()
    if arguments.rows <= 150 or arguments.columns < 1 or arguments.seed < 0:
        parser.error("needs over 150 rows, at least 1 column and a seed of 0 or more")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    seed = arguments.seed
    rows = engine_rows(arguments.rows + NIGHT_ROWS, arguments.columns, seed)
    history, night = rows[:-NIGHT_ROWS], rows[-NIGHT_ROWS:]
    ks = np.random.default_rng(seed).choice(range(5, 151), 30, replace=False).tolist()
    print(f"{len(history)} rows x {arguments.columns} columns, {len(ks)} LOFs, seed {seed}")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        ours = run_ours(history, night, ks, seed, Path(folder) / "ours.npz")
        print(f"Ours: {ours}", flush=True)
        if not arguments.alone:
            report(ours, run_pyod(history, night, ks, seed, Path(folder) / "pyod.pickle"))


if __name__ == "__main__":
    main()
