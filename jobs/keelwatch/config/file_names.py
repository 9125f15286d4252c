"""Names on a disk that are not UTF-8, as old Windows loggers write them. They pass for cp1252."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote_from_bytes


def listing(folder: bytes, recursive: bool) -> Iterator[tuple[str, bytes]]:
    """Each entry's readable path within the folder, and its whole path on the disk."""
    for name, stored in _names(folder).items():
        path = folder + b"/" + stored
        yield name, path
        if recursive and _path(path).is_dir():
            yield from ((f"{name}/{inner}", own) for inner, own in listing(path, recursive))


def on_disk(path: str) -> bytes:
    """The bytes that a readable path stands for."""
    plain = os.fsencode(path)
    if (path.isascii() and "%" not in path) or _path(plain).exists():
        return plain
    parent, _, name = path.rpartition("/")
    folder = on_disk(parent)
    try:
        return folder + b"/" + _names(folder or b"/").get(name, os.fsencode(name))
    except OSError:
        return plain


def _path(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def _names(folder: bytes) -> dict[str, bytes]:
    stored = {os.fsencode(entry.name) for entry in _path(folder).iterdir()}
    return {_readable(name, stored): name for name in stored}


def _readable(name: bytes, neighbours: set[bytes]) -> str:
    for encoding in ("utf-8", "cp1252"):
        try:
            text = name.decode(encoding)
        except UnicodeDecodeError:
            continue
        if text.encode() == name or text.encode() not in neighbours:
            return text
    return quote_from_bytes(name, " ")
