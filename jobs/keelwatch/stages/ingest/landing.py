"""Listing the landing area: one folder per ship, with any files below it."""

from dataclasses import dataclass
from datetime import datetime

from keelwatch.config.checks import suggestion
from keelwatch.config.location import Location
from keelwatch.reading.packing import is_ignored
from keelwatch.stages.run import Scope
from keelwatch_udfs.engine.errors import KeelwatchError


@dataclass(frozen=True)
class LandedFile:
    vessel_id: str
    path: str
    location: Location
    size: int
    modified_at: datetime


@dataclass(frozen=True)
class Landing:
    vessels: list[str]
    files: list[LandedFile]
    strays: list[str]  # files in no ship's folder


def check_landing(root: Location, lake: Location) -> None:
    if not root.exists() or root.info().is_file:
        raise KeelwatchError(f"The landing folder {root} does not exist. Check --landing.")
    if f"{lake}/".startswith(f"{root}/"):
        raise KeelwatchError(f"The lake {lake} is inside the landing folder. Put it elsewhere.")


def list_landing(root: Location, scope: Scope) -> Landing:
    top = {name: info for name, info in root.entries().items() if not is_ignored(name)}
    strays = sorted(name for name, info in top.items() if info.is_file)
    vessels = sorted(top.keys() - strays)
    if strays and not vessels:
        raise KeelwatchError(
            f"{root / strays[0]} is in no ship's folder. "
            f"Move each ship's files to {root}/<vessel_id>/, or point --landing one level up."
        )
    if unknown := sorted(set(scope.vessels) - set(vessels)):
        hint = suggestion(unknown[0], vessels)
        raise KeelwatchError(f"{root} has no folder for the vessel {unknown[0]!r}. {hint}")
    files = [
        LandedFile(vessel_id, path, root / vessel_id / path, info.size, info.mtime)
        for vessel_id in filter(scope.has, vessels)
        for path, info in sorted((root / vessel_id).entries(recursive=True).items())
        if info.is_file and not is_ignored(path)
    ]
    return Landing(list(filter(scope.has, vessels)), files, [] if scope.vessels else strays)
