"""The lake in DuckDB and in a Spark catalog, as docs/cookbook.md shows."""

from keelwatch.queries.sql import connect, register

__all__ = ["connect", "register"]
