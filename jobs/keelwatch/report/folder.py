"""The report's folder. Each file ends with its fingerprint, which shows if it is up to date."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from keelwatch.config.location import Location
from keelwatch.lake.engine_files import EngineKey
from keelwatch_udfs.engine.digests import digest

INDEX = "index.html"
# Anything else in the folder is somebody else's, and stays. Format 1 kept a manifest.
_OURS = ("engines/", "alerts/", "assets/", "manifest.json")


def engine_path(engine: EngineKey) -> str:
    """A digest, so that users' names never become paths."""
    return f"engines/{digest(*engine)}.html"


def alert_path(alert_id: str) -> str:
    return f"alerts/{alert_id}.html"


@dataclass(frozen=True)
class Page:
    path: str
    fingerprint: str  # of everything that its content follows from
    render: Callable[[], bytes]

    @property
    def _ending(self) -> bytes:
        comment = "\n/* {} */\n" if self.path.endswith(".js") else "\n<!-- {} -->\n"
        return comment.format(self.fingerprint).encode()

    def publish(self, folder: Location) -> bool:
        """Whether it had to be written."""
        if self._is_current(folder / self.path):
            return False
        (folder / self.path).write_whole(self.render() + self._ending)
        return True

    def _is_current(self, target: Location) -> bool:
        try:
            with target.open() as file:
                file.seek(max(0, file.size() - len(self._ending)))
                return bool(file.read() == self._ending)
        except FileNotFoundError:
            return False


def files_in(folder: Location) -> set[str]:
    return {path for path, info in folder.entries(recursive=True).items() if info.is_file}


def remove_ours(folder: Location, paths: Collection[str]) -> None:
    for path in paths:
        if path.startswith(_OURS):
            (folder / path).delete()
