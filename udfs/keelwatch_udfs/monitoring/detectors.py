"""The kinds of signal. On their own, so that reading a config need not import the science."""

from typing import Literal

Detector = Literal["expected", "siblings", "spread", "frozen", "joint", "forecaster", "lscp"]
