"""Settings of the forecaster and its chart."""

from typing import Literal

from pydantic import Field

from keelwatch_udfs.engine.settings import Settings

Cell = Literal["rnn", "lstm", "gru"]


class Forecasting(Settings):
    predicts: Literal["change", "value"] = "change"
    present_inputs: bool = True
    fall_back: bool = True
    cell: Cell | Literal["auto"] = "gru"
    hidden: int = Field(default=32, ge=1)
    steps: int = Field(default=40, ge=1)
    least_r2: float = Field(default=0.5, le=1)
    # The paper's 3 also drops rare healthy running, which is then forecast badly.
    outlier_sigmas: float = Field(default=10, gt=0)
    longest_gap: int = Field(default=5, ge=0)
    limits: Literal["calibrated", "textbook"] = "calibrated"
    ewma_weight: float = Field(default=0.2, gt=0, le=1)
    limit_sigmas: float = Field(default=3, gt=0)


PAPER = Forecasting(
    predicts="value",
    present_inputs=False,
    fall_back=False,
    steps=400,
    outlier_sigmas=3,
    limits="textbook",
)
