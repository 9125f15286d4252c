"""Ids and seeds that are the same on every machine and in every run."""

import hashlib


def digest(*parts: object) -> str:
    """Sixteen hex digits that depend only on the text of the parts."""
    return hashlib.sha256("\x1f".join(map(str, parts)).encode()).hexdigest()[:16]


def seed_for(*parts: object) -> int:
    return int(digest(*parts)[:7], 16)
