"""Training the recurrent network. This is the only module that imports torch."""

import numpy as np
import torch
from torch import nn

from keelwatch_udfs.forecasting.options import Cell
from keelwatch_udfs.forecasting.recurrence import centred, next_values

_CELLS = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}
CHUNK = 20
_CHUNKS_PER_STEP = 24
_LEARNING_RATE, _FULL_RATE_STEPS = 0.02, 80
_MEAN_DECAY, _SQUARE_DECAY = 0.85, 0.98


class Network(nn.Module):
    """Predicts each step's next values."""

    def __init__(self, cell: Cell, features: int, hidden: int, shortcut: bool) -> None:
        super().__init__()
        self.recurrent = _CELLS[cell](features, hidden, batch_first=True)
        self.head = nn.Linear(hidden, features)
        self.shortcut = shortcut
        if shortcut:
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)

    def forward(self, scaled: torch.Tensor) -> torch.Tensor:
        output = self.head(self.recurrent(centred(scaled))[0])
        return next_values(scaled, output, self.shortcut)


class Adam:
    """Adam on gradients clipped to a norm of one.

    Every optimiser in `torch.optim` imports torch's compiler, which takes each worker seconds.
    """

    def __init__(self, network: nn.Module) -> None:
        self._weights = list(network.parameters())
        self._flat = nn.utils.parameters_to_vector(self._weights).detach()
        # The weights become views of one vector, so that a step is a few operations in all.
        nn.utils.vector_to_parameters(self._flat, self._weights)
        self._mean, self._square = torch.zeros_like(self._flat), torch.zeros_like(self._flat)
        self._steps = 0

    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradient = torch.cat([g.flatten() for g in torch.autograd.grad(loss, self._weights)])
        gradient *= min(1.0, 1 / (float(gradient.norm()) + 1e-6))
        self._steps += 1
        self._mean.lerp_(gradient, 1 - _MEAN_DECAY)
        self._square.lerp_(gradient.square(), 1 - _SQUARE_DECAY)
        size = (self._square / (1 - _SQUARE_DECAY**self._steps)).sqrt() + 1e-8
        self._flat.addcdiv_(self._mean, size, value=-rate / (1 - _MEAN_DECAY**self._steps))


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
    data = np.where(np.isnan(scaled), usual, scaled).astype(np.float32)
    known = np.isfinite(scaled)
    padded_runs = np.r_[runs, np.full(CHUNK, -1)]
    starts = np.flatnonzero((runs >= 0) & (runs == padded_runs[1 : len(runs) + 1]))
    optimiser = Adam(network)
    # A network that starts from the last value has little way to go, and overfits if it goes on.
    peak = _LEARNING_RATE * (min(1, _FULL_RATE_STEPS / steps) if shortcut else 1)
    for step in range(steps):
        rows = rng.choice(starts, _CHUNKS_PER_STEP)[:, None] + np.arange(CHUNK + 1)
        # What follows a gap is never learnt from what came before it.
        counts = padded_runs[rows[:, 1:]] == runs[rows[:, :1]]
        rows = np.minimum(rows, len(data) - 1)
        chunk, present = torch.from_numpy(data[rows]), known[rows]
        counted = counts[:, :, None] & present[:, 1:] & present[:, :-1]
        errors = (network(chunk[:, :-1]) - chunk[:, 1:]) * torch.from_numpy(counted)
        loss = errors.square().sum() / max(1, np.count_nonzero(counted))
        optimiser.step(loss, peak * min((step + 1) / 5, 1.5 * (1 - step / steps), 1))
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}
