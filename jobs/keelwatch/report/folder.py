"""The report's folder, and the manifest that says which of its files are up to date."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from keelwatch.config.location import Location
from keelwatch.lake.engine_files import EngineKey
from keelwatch_udfs.engine.digests import digest

INDEX = "index.html"
_MANIFEST = "manifest.json"
_DRAFT = ".draft"
# Anything else in the folder is somebody else's, and stays.
_OURS = ("engines/", "alerts/", "assets/")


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


class Folder:
    def __init__(self, location: Location) -> None:
        self.location = location
        entries = location.entries(recursive=True)
        self._sizes = {path: info.size for path, info in entries.items() if info.is_file}
        self._saved = self._read_manifest()
        self._manifest = dict(self._saved)

    def _read_manifest(self) -> dict[str, str]:
        if _MANIFEST not in self._sizes:
            return {}
        try:
            return dict(json.loads((self.location / _MANIFEST).read()))
        except ValueError, TypeError:
            return {}

    @property
    def paths(self) -> set[str]:
        return set(self._sizes)

    def outdated(self, pages: Iterable[Page]) -> list[Page]:
        """The pages to write. They leave the manifest first, in case the run is then killed."""
        pending = [page for page in pages if self._manifest.get(page.path) != self._entry(page)]
        for page in pending:
            self._manifest.pop(page.path, None)
        self.save()
        return pending

    def _entry(self, page: Page) -> str:
        return f"{page.fingerprint} {self._sizes.get(page.path)}"

    def publish(self, page: Page) -> None:
        self.write(page.path, page.render())
        self._manifest[page.path] = self._entry(page)

    def write(self, path: str, content: bytes) -> None:
        """All or nothing: an object store gives that by itself, and a disk by renaming."""
        target = self.location / path
        if target.is_local:
            draft = self.location / f"{path}{_DRAFT}"
            draft.write(content)
            draft.filesystem.move(draft.arrow_path, target.arrow_path)
        else:
            target.write(content)
        self._sizes.pop(f"{path}{_DRAFT}", None)
        self._sizes[path] = len(content)

    def keep_only(self, wanted: Collection[str]) -> None:
        for path in self.paths - set(wanted):
            if path.startswith(_OURS):
                (self.location / path).delete()
                del self._sizes[path]
        self._manifest = {p: entry for p, entry in self._manifest.items() if p in self._sizes}

    def save(self) -> None:
        if self._manifest != self._saved:
            self.write(_MANIFEST, json.dumps(self._manifest, indent=0, sort_keys=True).encode())
            self._saved = dict(self._manifest)
