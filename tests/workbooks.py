"""The smallest workbooks of each binary format: one sheet of text, numbers and percentages."""

import struct
from datetime import datetime, timedelta

from samples import zipped


class Percent(float):
    """A share, in a format of its own that shows it as a percentage."""


_FORMAT = "0.0 %"
_FORMAT_IDS = [0, 22, 164]  # by style: general, date and time, and the above


def _styled(cell):
    if isinstance(cell, datetime):
        return 1, (cell - datetime(1899, 12, 30)) / timedelta(days=1)
    return 2 * isinstance(cell, Percent), cell


def ods(rows):
    def cell(value):
        kind, key, text = "percentage" if isinstance(value, Percent) else "float", "value", value
        if isinstance(value, str):
            kind, key = "string", "string-value"
        elif isinstance(value, datetime):
            kind, key, text = "date", "date-value", value.isoformat()
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{text}"/>'

    table = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="Log">'
        f"{table}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    )


def xlsb(rows):
    def record(kind, data=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(data)])
            + data
        )

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(0x94, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)) + record(0x91)
    for number, row in enumerate(rows):
        sheet += record(0, struct.pack("<I13x", number))
        for column, (style, value) in enumerate(map(_styled, row)):
            place, is_text = struct.pack("<II", column, style), isinstance(value, str)
            sheet += (
                record(6, place + text(value))
                if is_text
                else record(5, place + struct.pack("<d", value))
            )
    styles = record(0x267, struct.pack("<I", 1)) + record(
        0x2C, struct.pack("<H", 164) + text(_FORMAT)
    )
    styles += record(0x269, struct.pack("<I", 3))
    styles += b"".join(record(0x2F, struct.pack("<HH12x", 0, own)) for own in _FORMAT_IDS)
    link = '<Relationships><Relationship Id="r1" Target="{}" Type="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    book = record(0x9C, struct.pack("<II", 0, 1) + text("r1") + text("Log"))
    return zipped(
        {
            "_rels/.rels": link.format("xl/workbook.bin", f"{kinds}/officeDocument"),
            "xl/workbook.bin": book + record(0x90) + record(0x84),
            "xl/_rels/workbook.bin.rels": link.format(
                "worksheets/sheet1.bin", f"{kinds}/worksheet"
            ),
            "xl/styles.bin": styles,
            "xl/worksheets/sheet1.bin": sheet + record(0x92) + record(0x82),
        }
    )


def xls(rows):
    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def text(value):
        return struct.pack("<HB", len(value), 1) + value.encode("utf-16-le")

    book = record(0x809, struct.pack("<HH12x", 0x600, 5))
    book += record(0x41E, struct.pack("<H", 164) + text(_FORMAT))
    book += b"".join(record(0xE0, struct.pack("<HH16x", 0, own)) for own in _FORMAT_IDS + [0] * 13)
    book += record(0x85, struct.pack("<IHBB", len(book) + 19, 0, 3, 0) + b"Log") + record(0x0A)
    book += record(0x809, struct.pack("<HH12x", 0x600, 16))
    for number, row in enumerate(rows):
        for column, (style, value) in enumerate(map(_styled, row)):
            place, is_text = struct.pack("<3H", number, column, style), isinstance(value, str)
            book += (
                record(0x204, place + text(value))
                if is_text
                else record(0x203, place + struct.pack("<d", value))
            )
    return _compound_file((book + record(0x0A)).ljust(4096, b"\0"))


def _compound_file(stream):
    """Sector 0 is the table of sectors, 1 the directory, and the next eight the stream."""

    def entry(name, kind, child, start, size):
        spelled = name.encode("utf-16-le")
        return struct.pack(
            "<64sHBB3i36xiQ", spelled, len(spelled) + 2, kind, 1, -1, -1, child, start, size
        )

    header = bytes.fromhex("d0cf11e0a1b11ae1")
    header += struct.pack("<16x5H10x9i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, len(stream))
    return (
        header.ljust(512, b"\xff")
        + sectors.ljust(512, b"\xff")
        + directory.ljust(512, b"\0")
        + stream
    )
