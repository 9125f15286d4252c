"""The recurrent network. This is the only module that imports torch."""

import itertools
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.adam import adam

from keelwatch_udfs.forecasting.options import Cell

_CELLS = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
CHUNK = 20
_CHUNKS_PER_STEP = 24
_LEARNING_RATE, _FULL_RATE_STEPS = 0.02, 80
_ADAM: dict[str, Any] = {"beta1": 0.85, "beta2": 0.98, "eps": 1e-8, "weight_decay": 0}
_ADAM |= {"amsgrad": False, "maximize": False, "fused": True}


class Network(nn.Module):
    """Predicts each step's next values. With `shortcut` it learns the change, which is easier."""

    def __init__(self, cell: Cell, features: int, hidden: int, shortcut: bool) -> None:
        super().__init__()
        self.recurrent = _CELLS[cell](features, hidden, batch_first=True)
        self.head = nn.Linear(hidden, features)
        self.shortcut = shortcut
        if shortcut:
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)

    def forward(self, scaled: torch.Tensor) -> torch.Tensor:
        output = self.head(self.recurrent(2 * scaled - 1)[0])
        return scaled + 0.3 * output if self.shortcut else 0.5 + output


def train(
    scaled: np.ndarray,
    usual: np.ndarray,
    runs: np.ndarray,
    cell: Cell,
    hidden: int,
    steps: int,
    shortcut: bool,
    seed: int,
) -> dict[str, np.ndarray]:
    """Every position of a chunk is a training example, so each step is computed only once."""
    torch.manual_seed(seed)
    network, rng = Network(cell, scaled.shape[1], hidden, shortcut), np.random.default_rng(seed)
    data = torch.from_numpy(np.where(np.isnan(scaled), usual, scaled).astype(np.float32))
    known = torch.from_numpy(np.isfinite(scaled))
    padded_runs = np.r_[runs, np.full(CHUNK, -1)]
    starts = np.flatnonzero((runs >= 0) & (runs == padded_runs[1 : len(runs) + 1]))
    weights = list(network.parameters())
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counters = [torch.zeros(()) for _ in weights]
    # A network that starts from the last value has little way to go, and overfits if it goes on.
    peak = _LEARNING_RATE * (min(1, _FULL_RATE_STEPS / steps) if shortcut else 1)
    for step in range(steps):
        rows = rng.choice(starts, _CHUNKS_PER_STEP)[:, None] + np.arange(CHUNK + 1)
        # What follows a gap is never learnt from what came before it.
        counts = torch.from_numpy(padded_runs[rows[:, 1:]] == runs[rows[:, :1]])
        rows = np.minimum(rows, len(data) - 1)
        chunk, present = data[rows], known[rows]
        counted = counts[:, :, None] & present[:, 1:] & present[:, :-1]
        errors = (network(chunk[:, :-1]) - chunk[:, 1:]) * counted
        network.zero_grad()
        (errors.square().sum() / counted.sum().clamp(min=1)).backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        rate = peak * min((step + 1) / 5, 1.5 * (1 - step / steps), 1)
        # The function, because torch's Adam class imports its compiler, which takes seconds.
        with torch.no_grad():
            gradients = [weight.grad for weight in weights if weight.grad is not None]
            adam([*weights], gradients, means, squares, [], counters, lr=rate, **_ADAM)
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def restore(cell: Cell, weights: dict[str, np.ndarray], shortcut: bool) -> Network:
    features, hidden = weights["head.weight"].shape
    network = Network(cell, features, hidden, shortcut)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def predict(network: Network, scaled: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Each row's forecast from the rows before it in its run; NaN for a run's first."""
    forecast = np.full(scaled.shape, np.nan)
    edges = np.flatnonzero(np.diff(runs, prepend=-2, append=-2))
    with torch.inference_mode():
        for first, last in itertools.pairwise(edges):
            if runs[first] >= 0 and last - first > 1:
                past = torch.from_numpy(scaled[None, first : last - 1].astype(np.float32))
                forecast[first + 1 : last] = network(past)[0].numpy()
    return forecast
