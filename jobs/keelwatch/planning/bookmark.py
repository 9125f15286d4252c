"""Where a stage stands with one engine: all that the driver knows of it.

A stage moves the later stages' bookmarks back before it commits, and its own forward last. A
bookmark says only from where to look. The digests in the engine's ledgers say what to redo.
"""

from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Self

from keelwatch.planning.scope import Scope

BEGINNING = date(1900, 1, 1)


def earliest(*days: date | None) -> date | None:
    return min(filter(None, days), default=None)


@dataclass(frozen=True, slots=True)
class Bookmark:
    pending_from: date | None = None
    redo_from: date | None = None
    settings_hash: str | None = None
    through: date | None = None
    last_at: datetime | None = None
    expected_through: date | None = None

    def start(self, settings_hash: str, scope: Scope) -> date | None:
        """The first day to look at, or None if there is nothing to do."""
        if settings_hash != self.settings_hash:
            return BEGINNING
        first = earliest(self.pending_from, self.redo_from, scope.first)
        return first if first and scope.reaches(first) else None

    def redoes(self, day: date) -> bool:
        return self.redo_from is not None and self.redo_from <= day

    def back_to(self, day: date | None) -> Self:
        return replace(self, pending_from=earliest(self.pending_from, day))

    def distrusting(self, day: date | None) -> Self:
        """For days whose tables may disagree with their ledger, as they do between commits."""
        return replace(self, redo_from=earliest(self.redo_from, day))

    def finished(self, settings_hash: str, left_from: date | None) -> Self:
        """After a run that left the days from `left_from` on for another."""
        redo_from = left_from and self.redo_from and max(left_from, self.redo_from)
        return replace(
            self, pending_from=left_from, redo_from=redo_from, settings_hash=settings_hash
        )
