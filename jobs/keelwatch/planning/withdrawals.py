"""What a ship's rows of ops/withdrawals keep out."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import midnight

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Withdrawals:
    records: list[Record]

    @cached_property
    def spans(self) -> list[tuple[datetime, datetime]]:
        return sorted((row["from_at"], row["until_at"]) for row in self.records if row["from_at"])

    def has_file(self, file: Record) -> bool:
        return any(row["content_hash"] == file["content_hash"] for row in self.records)

    def touches(self, day: date) -> bool:
        return any(a < midnight(day) + _DAY and midnight(day) < b for a, b in self.spans)

    def covers(self, day: date) -> bool:
        reached = midnight(day)
        for since, until in self.spans:
            reached = max(reached, until) if since <= reached else reached
        return reached >= midnight(day) + _DAY

    def remaining(self, files: list[Record]) -> list[Record]:
        """These rows of bronze/files, as if what is withdrawn had never come."""
        if not self.records:
            return files
        return [
            file | {"days": [day for day in file["days"] or () if not self.covers(day)]}
            for file in files
            if not self.has_file(file)
        ]
