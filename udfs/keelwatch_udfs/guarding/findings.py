"""What the guards find, window by window."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from keelwatch_udfs.engine.channels import Channel

GUARD, LOST, LOGGER = "guard:", "lost:", "logger"
How = Literal["limit", "siblings", "recent", "unit", "lost", "logger"]


@dataclass(frozen=True)
class Finding:
    how: How
    channel: Channel | None
    since: float
    sign: int = 0
    actual: float | None = None
    expected: float | None = None
    other_unit: str | None = None  # one in which the reading would be as usual

    @property
    def signal(self) -> str:
        if self.channel is None:
            return LOGGER
        return (LOST if self.how == "lost" else GUARD) + self.channel.name


@dataclass
class Findings:
    by_window: dict[int, list[Finding]] = field(default_factory=lambda: defaultdict(list))
    # By signal, the windows in which it was looked at. Without a finding, it was then sound.
    looked_at: dict[str, np.ndarray] = field(default_factory=dict)
