"""The parts of an engine, as its crew and its channels name them."""

from dataclasses import dataclass

# For each kind of part: the crew's words before its name, and its channels' prefix.
_NAMING = {
    "cylinder": ("Cylinder ", "cyl"),
    "main_bearing": ("Main bearing ", "main_bearing"),
    "crankpin_bearing": ("Crankpin bearing ", "crankpin_bearing"),
    "crosshead_bearing": ("Crosshead bearing ", "crosshead_bearing"),
    "thrust_bearing": ("Thrust bearing", "thrust_bearing"),
    "turbocharger": ("TC", "tc"),
    "air_cooler": ("Air cooler ", "air_cooler"),
}
BEARINGS = ("main_bearing", "crankpin_bearing", "crosshead_bearing", "thrust_bearing")


@dataclass(frozen=True)
class Part:
    kind: str
    name: str  # "3" or "B3"; empty where the engine has only one

    @property
    def label(self) -> str | None:
        """None for an engine's only turbocharger or cooler, which needs no naming."""
        is_named = self.name or self.kind == "thrust_bearing"
        return _NAMING[self.kind][0] + self.name if is_named else None

    @property
    def cylinder(self) -> int | None:
        """The number of a cylinder in line."""
        return int(self.name) if self.kind == "cylinder" and self.name.isdigit() else None

    def channel(self, family: str) -> str:
        if not self.name:
            return family
        prefix = _NAMING[self.kind][1]
        return f"{prefix}{self.name.lower()}_{family.removeprefix(prefix + '_')}"
