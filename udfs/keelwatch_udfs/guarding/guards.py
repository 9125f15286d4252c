"""All the guards, with what they hand from one day to the next."""

from dataclasses import dataclass, field

import numpy as np

from keelwatch_udfs.guarding.findings import Findings
from keelwatch_udfs.guarding.gross import Gross, GrossState
from keelwatch_udfs.guarding.silence import Presence, SilenceState
from keelwatch_udfs.preparation.windows import Windows

_STUCK_SECONDS = 8000  # more than two rows of an hourly log


def _stuck(windows: Windows) -> np.ndarray:
    """Windows by channels: whether it has not moved for hours."""
    has_moved = (np.diff(windows.mean, axis=0, prepend=np.nan) != 0) | (windows.std > 0)
    moved_at = np.maximum.accumulate(np.where(has_moved, windows.start[:, None], 0), axis=0)
    return np.asarray(windows.start[:, None] - moved_at > _STUCK_SECONDS)


@dataclass
class Guards:
    gross: GrossState = field(default_factory=GrossState)
    silence: SilenceState = field(default_factory=SilenceState)
    worked_until: float = 0.0  # the end of the latest overhaul, or work on a part

    def step(self, windows: Windows, first: int) -> tuple[Findings, np.ndarray]:
        """For the windows from `first` on: the findings, and where the logger was frozen."""
        findings = Findings()
        self.silence.meet_sensors(windows[first:])
        frozen = self.silence.frozen_logger(windows, first, findings)
        live = windows[first:].without(frozen)
        self.silence.lost_sensors(live, findings)
        Gross(self.gross, live, _stuck(windows)[first:]).add_to(findings)
        # The window in which the work ended still shows what it put right.
        for row in np.flatnonzero(live.start < self.worked_until).tolist():
            findings.by_window.pop(row, None)
        return findings, frozen

    def renew(self, channels: list[str], at: float) -> None:
        """Their hours count anew. Their recent levels stay, to show work that has gone wrong."""
        self.worked_until = max(self.worked_until, at)
        for name in channels:
            self.silence.sensors[name] = Presence(is_late=True)
            self.gross.gaps.pop(name, None)
