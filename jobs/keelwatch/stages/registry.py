"""Models and state as rows of the lake."""

import hashlib
from datetime import date

import pyarrow as pa

from keelwatch.lake.engine_files import EngineFiles
from keelwatch.lake.store import Record
from keelwatch_udfs.engine import storage
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.model.engine_model import FORMAT_VERSION, EngineModel


def content_hash(spec: str, arrays: bytes) -> str:
    return digest(spec, hashlib.sha256(arrays).hexdigest())


def model_id(files: EngineFiles, model: Record) -> str:
    return digest(
        *files.engine, model["valid_from"].timestamp(), content_hash(model["spec"], model["arrays"])
    )


def rows_on(files: EngineFiles, day: date) -> list[Record]:
    """Empty if a file is missing or damaged, which callers treat like a missing row."""
    try:
        return list(files.read([day]).to_pylist())
    except pa.ArrowInvalid, OSError:
        return []


def load_model(registry: EngineFiles, wanted: Record) -> EngineModel:
    day = wanted["valid_from"].date()
    for row in rows_on(registry, day):
        if row["model_id"] == wanted["model_id"] == model_id(registry, row):
            if row["format_version"] > FORMAT_VERSION:
                raise KeelwatchError(f"model {row['model_id']} is from a newer Keelwatch. Upgrade")
            return storage.load(EngineModel, row["spec"], row["arrays"])
    raise KeelwatchError(
        f"model {wanted['model_id']} is damaged or missing in models/registry. "
        f"Train it again with `keelwatch train --from {day}` for this vessel"
    )
