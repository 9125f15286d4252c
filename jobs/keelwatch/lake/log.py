"""What a table's Delta log says: what it asks of readers, when it changed, and who changed it."""

from datetime import datetime

from deltalake import DeltaTable

from keelwatch.config.location import Location
from keelwatch.lake.declaration import Record
from keelwatch_udfs.engine.errors import KeelwatchError

# With these, a table's rows are still just those of its Parquet files.
_HARMLESS_TO_READ = {"timestampNtz", "vacuumProtocolCheck", "v2Checkpoint"}
# And these ask nothing of a commit that adds and removes whole files.
_HARMLESS_TO_WRITE = _HARMLESS_TO_READ | {
    *("appendOnly", "invariants", "checkConstraints", "generatedColumns", "changeDataFeed"),
    *("checkpointProtection", "domainMetadata"),
}
_KEEPING_ROWS = ("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES", "ADD COLUMN")


def check_protocol(delta: DeltaTable, folder: Location) -> None:
    protocol = delta.protocol()
    needed = ["columnMapping"] if protocol.min_reader_version == 2 else protocol.reader_features
    _refuse(set(needed or ()) - _HARMLESS_TO_READ, folder, "misread it")


def check_writable(delta: DeltaTable, folder: Location) -> None:
    _refuse(set(delta.protocol().writer_features or ()) - _HARMLESS_TO_WRITE, folder, "damage it")


def _refuse(features: set[str], folder: Location, harm: str) -> None:
    if names := sorted(features):
        drops = "; ".join(f"ALTER TABLE delta.`{folder}` DROP FEATURE {name}" for name in names)
        raise KeelwatchError(
            f"{folder} has been given {' and '.join(names)}, with which Keelwatch would {harm}. "
            f"In Spark SQL, run: {drops}"
        )


def committed_at(commit: Record) -> float:
    """By its own word: a copy of the lake changes the times of the log's files."""
    return float(commit.get("inCommitTimestamp") or commit.get("timestamp") or 0) / 1000


def version_at(delta: DeltaTable, at: datetime) -> int | None:
    """None if the log starts later."""
    earlier = (commit for commit in delta.history() if committed_at(commit) <= at.timestamp())
    return next((int(commit["version"]) for commit in earlier), None)


def keeps_rows(commit: Record) -> bool:
    return commit.get("operation") in _KEEPING_ROWS


def version_before_restore(delta: DeltaTable) -> int | None:
    """If it has been restored since Keelwatch last wrote to it, the version with those rows."""
    is_restored, version = False, None
    for commit in delta.history():
        is_like_ours = str(commit.get("engineInfo")).startswith(("delta-rs", "keelwatch"))
        if is_like_ours and commit.get("operation") in ("WRITE", "CREATE TABLE"):
            break
        is_restored |= commit.get("operation") == "RESTORE"
        version = version if keeps_rows(commit) else commit["version"] - 1
    return version if is_restored else None
