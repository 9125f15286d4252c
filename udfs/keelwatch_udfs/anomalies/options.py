"""Settings of the LSCP ensemble and its patterns."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from keelwatch_udfs.engine.settings import Settings


class Anomalies(Settings):
    detectors: int = Field(default=30, ge=2)
    neighbours: tuple[int, int] = (5, 150)
    local_region_size: int = Field(default=30, ge=2)
    quantile: float = Field(default=0.998, ge=0.5, lt=1)
    clusters: Annotated[int, Field(ge=1)] | Literal["auto"] = 4
    # Of the nightly ensemble. `load_corrected` is the first release's name for `residuals`.
    features: Literal["residuals", "paper", "load_corrected"] = "residuals"

    @model_validator(mode="after")
    def _neighbours_ascend(self) -> Self:
        if not 1 <= self.neighbours[0] <= self.neighbours[1]:
            raise ValueError("write neighbours as [fewest, most]")
        return self
