"""What the engine is asked to do, as features from which its sensors can be predicted."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.engine.storage import Array
from keelwatch_udfs.preparation.windows import Windows

# Best measure of load first. On a fixed-pitch propeller, power goes with the cube of speed.
LOAD_SOURCES = (ch.LOAD, ch.POWER, ch.FUEL_FLOW, ch.RPM, ch.PITCH)
_EXPONENTS = {ch.RPM: 3.0, ch.PITCH: 2.0}
BUMP_WIDTH = 0.22  # in log load: how sharply a sensor's curve may bend
_BUMPS = np.arange(-1.98, 1.4, BUMP_WIDTH)
_FRICTION = 0.15  # as a share of the highest load
_STOPPED = 0.03
_BLOCK_SECONDS = (3000.0, 7200.0)
_LAG_SECONDS = (20.0, 90.0, 420.0, 1500.0, 4500.0)  # from boost to the lube oil sump
# Windows older than this change the features by less than rounding does.
MEMORY_SECONDS = 40 * max(*_BLOCK_SECONDS, *_LAG_SECONDS)


@dataclass(frozen=True)
class OperatingPoint:
    load_source: str | None
    usual_load: float
    friction: float  # what the cylinders deliver beyond a load that is measured at the shaft
    usual_density: float
    warming_seconds: float
    others: tuple[str, ...]  # further inputs, which enter linearly
    centre: Array
    scale: Array

    @classmethod
    def fit(
        cls, windows: Windows, load_source: str | None, others: list[str], settling: float
    ) -> OperatingPoint:
        steady = windows[windows.steady]
        density = steady.column(ch.FUEL_DENSITY)
        usual_density = float(np.nanmedian(density)) if np.isfinite(density).any() else 1.0
        load = _load(steady, load_source, usual_density)
        values = steady.means(others)
        centre = np.nanmean(values, axis=0)
        # A governor holds speed nearly constant, and its jitter is no input worth magnifying.
        scale = np.maximum(np.nanstd(values, axis=0), 0.05 * np.abs(centre) + 1e-9)
        usual_load = max(float(np.nanmedian(load)), 1e-9)
        return cls(
            load_source,
            usual_load,
            _FRICTION * float(np.nanquantile(load, 0.99)) * (load_source in (ch.LOAD, ch.POWER)),
            usual_density,
            1.5 * settling + 1e-3,
            tuple(others),
            centre,
            scale,
        )

    def log_load(self, windows: Windows) -> np.ndarray:
        load = _load(windows, self.load_source, self.usual_density) + self.friction
        return np.asarray(np.log(np.maximum(load / (self.usual_load + self.friction), 0.02)))

    def features(self, windows: Windows) -> np.ndarray:
        """Each is scaled so that a weight of one is a plausible effect. NaN without the inputs."""
        others = (windows.means(self.others) - self.centre) / self.scale
        if self.load_source is None:
            return np.column_stack([np.zeros(len(windows)), 2 * others])
        x = self.log_load(windows)
        load = np.exp(x)
        lags = [lag for lag in _LAG_SECONDS if lag > windows.seconds / 2]
        behind = _lagged(windows.start, load, np.array(lags)) - load[:, None]
        asked = _load(windows, self.load_source, self.usual_density) / self.usual_load
        stopped = np.heaviside(_STOPPED - asked, 0)
        # After a short stay in port the block is still warm, which the time under way cannot tell.
        cold = _lagged(windows.start, stopped, np.array(_BLOCK_SECONDS))
        source = self.load_source
        with np.errstate(divide="ignore", invalid="ignore"):
            wobble = np.abs(windows.stds([source])[:, 0] / windows.column(source))
        bumps = 0.75 * np.exp(-0.5 * ((x[:, None] - _BUMPS) / BUMP_WIDTH) ** 2)
        wobble = np.sqrt(np.nan_to_num(np.minimum(wobble, 1.0)))
        return np.column_stack(
            [
                8 * x,
                6 * load,
                2 * x**2,
                bumps,
                6 * behind,
                6 * wobble,
                6 * cold,
                others,
            ]
        )

    def warming(self, windows: Windows) -> np.ndarray:
        """One when the ship gets under way or the log resumes, fading as the engine settles."""
        if self.load_source is None:
            return np.zeros(len(windows))
        return np.exp(-np.maximum(windows.under_way_for, 0) / self.warming_seconds)


def _load(windows: Windows, source: str | None, usual_density: float) -> np.ndarray:
    if source is None:
        return np.ones(len(windows))
    load = np.maximum(windows.column(source), 0) ** _EXPONENTS.get(source, 1.0)
    if source == ch.FUEL_FLOW:
        load = load * np.nan_to_num(windows.column(ch.FUEL_DENSITY), nan=usual_density)
    return np.asarray(load)


@njit(cache=True)
def _lagged(start: np.ndarray, load: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """The load as parts with these time constants feel it."""
    felt = np.full((len(load), len(lags)), np.nan)
    last = -1
    for i in range(len(load)):
        if np.isnan(load[i]):
            continue
        for k in range(len(lags)):
            kept = np.exp((start[last] - start[i]) / lags[k]) if last >= 0 else 0.0
            felt[i, k] = load[i] + (kept * (felt[last, k] - load[i]) if last >= 0 else 0.0)
        last = i
    return felt


def input_choices(windows: Windows) -> list[tuple[str | None, list[str]]]:
    """Sets of inputs, best first. The later ones stand in when a sensor of the first is lost."""
    logged = [c.name for c in windows.logged(windows.steady) if c.role == "operational"]
    own = [name for name in logged if name not in (*LOAD_SOURCES, ch.SPEED, ch.RPM_TWIN)]
    sources = [name for name in LOAD_SOURCES if name in logged]
    if not sources:
        return [(None, own)]
    speed = [ch.RPM] if ch.RPM in logged else []
    choices: list[tuple[str | None, list[str]]] = [
        (source, own + (speed if source != ch.RPM else [])) for source in sources[:2]
    ]
    return [*choices, (sources[0], [])] if choices[0][1] else choices
