"""Models and state as JSON beside plain arrays. Loading them runs no code."""

import io
import json
import zipfile
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter, ValidationInfo


def _set_aside(array: np.ndarray, info: SerializationInfo[Any]) -> str:
    name = str(len(info.context))
    info.context[name] = array
    return name


def _fetch(name: str, info: ValidationInfo[Any]) -> np.ndarray:
    return np.asarray(info.context[name])


Array = Annotated[np.ndarray, PlainValidator(_fetch), PlainSerializer(_set_aside)]
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def dump(value: object) -> tuple[str, bytes]:
    """A dataclass as JSON and an npz file. Equal values give equal bytes."""
    arrays: dict[str, np.ndarray] = {}
    spec = json.dumps(_adapter(type(value)).dump_python(value, context=arrays))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as npz:
        for name, array in arrays.items():
            # Unlike numpy.savez, a ZipInfo made here carries no time of day.
            with npz.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return spec, content.getvalue()


def load[Stored](kind: type[Stored], spec: str, arrays: bytes) -> Stored:
    with np.load(io.BytesIO(arrays), allow_pickle=False) as npz:
        loaded: Stored = _adapter(kind).validate_python(json.loads(spec), context=npz)
    return loaded
