"""Settings of the methods: how engines are learnt, scored and alerted on."""

from datetime import timedelta
from typing import Self

from pydantic import Field, model_validator

from keelwatch_udfs.alerting.options import Alerting
from keelwatch_udfs.anomalies.options import Anomalies
from keelwatch_udfs.engine.settings import PositiveDuration, Settings
from keelwatch_udfs.forecasting.options import Forecasting

# After so many running hours, a new engine or sensor is learnt without waiting for the schedule.
EARLY_HOURS = (48, 144)


class Learning(Settings):
    span: PositiveDuration = timedelta(days=30)
    least_under_way_share: float = Field(default=0.2, gt=0, le=1)
    borrow_after: PositiveDuration = timedelta(days=5)
    retrain_every_days: int | None = Field(default=30, ge=1)
    history: PositiveDuration = timedelta(days=90)


class Methods(Settings):
    window: PositiveDuration = timedelta(minutes=10)
    learning: Learning = Learning()
    lscp: Anomalies = Anomalies()
    forecaster: Forecasting = Forecasting()
    alerts: Alerting = Alerting()

    @model_validator(mode="after")
    def _window_fits_the_day(self) -> Self:
        second, hour = timedelta(seconds=1), timedelta(hours=1)
        if self.window % second or self.window > hour or (24 * hour) % self.window:
            raise ValueError("window must be whole seconds, from 1s to 1h, that divide a day")
        return self

    @property
    def persistence_windows(self) -> int:
        return max(1, round(self.alerts.persistence / self.window))
