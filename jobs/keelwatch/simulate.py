"""A simulated ship's windows, as docs/simulator.md shows."""

from keelwatch.stages.simulation import windows_of

__all__ = ["windows_of"]
