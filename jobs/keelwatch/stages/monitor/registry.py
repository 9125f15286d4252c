"""An engine's models and state as rows of the lake."""

import hashlib
from datetime import date
from typing import TYPE_CHECKING

import pyarrow as pa

from keelwatch.lake.declaration import Record
from keelwatch.lake.engine_files import Change, EngineFiles
from keelwatch.lake.tables import REGISTRY
from keelwatch_udfs.engine import storage
from keelwatch_udfs.engine.digests import digest
from keelwatch_udfs.engine.errors import KeelwatchError

if TYPE_CHECKING:
    from keelwatch_udfs.model.engine_model import EngineModel


class Registry:
    """models/registry, with what this task has added."""

    def __init__(self, stored: dict[str, EngineFiles]) -> None:
        self._models, self._change = stored[REGISTRY.name], Change()

    def changes(self) -> dict[str, Change]:
        return {REGISTRY.name: self._change}

    def load[Kind](self, kind: type[Kind], wanted: Record) -> Kind:
        return load_model(kind, self._models.after(self._change), wanted)

    def add(self, facts: Record, model: EngineModel) -> str:
        """Gives its id. A repeat adds nothing, unless the stored copy is no longer whole."""
        from keelwatch_udfs.model.engine_model import FORMAT_VERSION

        day, (spec, arrays) = facts["valid_from"].date(), storage.dump(model)
        row = facts | {"day": day, "format_version": FORMAT_VERSION, "spec": spec, "arrays": arrays}
        row["model_id"] = own = model_id(self._models, row)
        models = Change()
        for file in (file for file in self._models.files if file.touches([day])):
            rows = rows_on(self._models.only([file]), day)
            if any(model_id(self._models, other) == own for other in rows):
                break
            if file.rows == 1 and all(other["model_id"] == own for other in rows):
                models.removed.append(file)
        else:
            models.added.append(self._models.write(REGISTRY.from_records([row])))
        self._change = Change.total([self._change, models])
        return own


def scoring_id(model: Record) -> str:
    """Of a row of models/lineage."""
    return str(model["successor_id"] or model["model_id"])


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


def load_model[Kind](kind: type[Kind], registry: EngineFiles, wanted: Record) -> Kind:
    """The model, or the part of it that `kind` declares."""
    from keelwatch_udfs.model.engine_model import FORMAT_VERSION

    day = wanted["valid_from"].date()
    for row in rows_on(registry, day):
        if row["model_id"] == scoring_id(wanted) == model_id(registry, row):
            if row["format_version"] > FORMAT_VERSION:
                raise KeelwatchError(f"model {row['model_id']} is from a newer Keelwatch. Upgrade")
            return storage.load(kind, row["spec"], row["arrays"])
    raise KeelwatchError(
        f"model {scoring_id(wanted)} is damaged or missing in models/registry. "
        f"Train it again with `keelwatch train --from {day}` for this vessel"
    )
