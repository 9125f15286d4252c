"""Running a trained network from its weights. Importing torch would take a worker seconds."""

import math

import numpy as np
from numba import njit

from keelwatch_udfs.forecasting.options import Cell


def predict(
    cell: Cell, weights: dict[str, np.ndarray], fed: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """The network's output at each row, with a memory that starts afresh in each run."""
    rows = np.flatnonzero(runs >= 0)
    gates = fed[rows].astype(np.float32) @ weights["recurrent.weight_ih_l0"].T
    states = _states(
        gates + weights["recurrent.bias_ih_l0"],
        np.diff(runs[rows], prepend=-1) != 0,
        weights["recurrent.weight_hh_l0"].T.copy(),
        weights["recurrent.bias_hh_l0"].copy(),
        cell == "gru",
        cell == "lstm",
    )
    output = np.full((len(fed), len(weights["head.bias"])), np.nan)
    output[rows] = states @ weights["head.weight"].T + weights["head.bias"]
    return output


@njit(cache=True, error_model="numpy")
def _states(
    fed: np.ndarray,
    is_first: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
    is_gru: bool,
    is_lstm: bool,
) -> np.ndarray:
    """The hidden state after each row. The equations and the order of the gates are torch's."""
    size, gates = weight.shape
    states = np.empty((len(fed), size), np.float32)
    memory, own = np.empty(size, np.float32), np.empty(gates, np.float32)
    for row in range(len(fed)):
        for gate in range(gates):
            own[gate] = bias[gate]
        for unit in range(0 if is_first[row] else size):
            state = states[row - 1, unit]
            for gate in range(gates):
                own[gate] += state * weight[unit, gate]
        x = fed[row]
        for unit in range(size):
            a, b, c, d = unit, size + unit, 2 * size + unit, 3 * size + unit
            kept = 0.0 if is_first[row] else memory[unit]
            if is_gru:
                new = _tanh(x[c] + _sigmoid(x[a] + own[a]) * own[c])
                states[row, unit] = memory[unit] = new + _sigmoid(x[b] + own[b]) * (kept - new)
            elif is_lstm:
                new = _sigmoid(x[a] + own[a]) * _tanh(x[c] + own[c])
                memory[unit] = new + _sigmoid(x[b] + own[b]) * kept
                states[row, unit] = _sigmoid(x[d] + own[d]) * _tanh(memory[unit])
            else:
                states[row, unit] = _tanh(x[a] + own[a])
    return states


@njit(cache=True, error_model="numpy")
def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-np.float64(x)))


@njit(cache=True)
def _tanh(x: float) -> float:
    return 2 * _sigmoid(2 * x) - 1  # several times as quick as the C library's
