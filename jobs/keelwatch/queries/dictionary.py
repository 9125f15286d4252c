"""The data dictionary, written from the tables' declarations."""

from deltalake import Schema

from keelwatch.lake.tables import READINGS, TABLES


def dictionary() -> str:
    """The page docs/tables.md."""
    lines = [
        "# Data dictionary",
        "",
        "Each table is a Delta table at `<lake>/<layer>/<name>`. Times are UTC; missing is null.",
        "`keelwatch dictionary` writes this page from the tables' declarations.",
    ]
    for table in TABLES:
        key = ", ".join(f"`{name}`" for name in table.key)
        lines += ["", f"## {table.sql_name}", "", f"{table.description}. Key: {key}.", ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        for column, field in zip(
            table.columns, Schema.from_arrow(table.schema).fields, strict=True
        ):
            lines.append(f"| `{column.name}` | {field.type.type} | {column.description} |")
        if table is READINGS:
            lines.append(
                "| `<channel>` | double | Each [channel](configuration.md#channels) logged |"
            )
        elif table.describe_extra:
            lines.append(
                "| `<channel>_<statistic>` | double | The unit stays last, as in "
                "`engine_speed_mean_rpm`, except in `engine_speed_rpm_coverage` |"
            )
    return "\n".join(lines) + "\n"
