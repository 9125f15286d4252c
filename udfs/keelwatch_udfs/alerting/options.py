"""Settings of the alert decision."""

from datetime import timedelta

from pydantic import Field

from keelwatch_udfs.engine.declaration import Fault
from keelwatch_udfs.engine.settings import Duration, PositiveDuration, Settings
from keelwatch_udfs.monitoring.detectors import Detector

# Healthy machines have excursions that pass, and the longer ones are the rarer. The wait that keeps
# them within a budget of one a month, and the longest wait in persistence times.
_PATIENCE_SECONDS, _MOST_PATIENCE = 4.8 * 3600, 36


class Alerting(Settings):
    false_alerts_per_month: float = Field(default=0.2, gt=0)
    persistence: PositiveDuration = timedelta(minutes=40)
    patience: Duration | None = None
    detectors: tuple[Detector, ...] = ("expected", "siblings", "spread", "frozen", "joint")
    faults: dict[str, Fault] = {}

    def patience_seconds(self, persistence_seconds: float) -> float:
        """For how long a sensor without a `least_deviation` may stay just beyond a limit."""
        if self.patience is not None:
            return self.patience.total_seconds()
        by_budget = _PATIENCE_SECONDS / self.false_alerts_per_month
        return min(by_budget, _MOST_PATIENCE * persistence_seconds)
