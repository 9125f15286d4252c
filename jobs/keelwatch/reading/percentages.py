"""Which cells of a workbook show their number as a percentage.

calamine tells numbers from durations, but gives no other format. So in a copy of the workbook,
percentages are restyled as durations: a number that is none in the copy is a percentage.
"""

import html
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

_BUILT_IN, _DURATION = {9, 10}, 46  # ids of number formats


def is_percent_format(code: str) -> bool:
    """A quoted or escaped sign is only shown, and does not multiply."""
    return "%" in re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", code).partition(";")[0]


def marked_copy(book: Path) -> Path | None:
    """None if the workbook has no such format."""
    copy = book.with_stem("marked")
    if book.suffix == ".xls":
        content = book.read_bytes()
        marked = _marked_xls(content)
        return copy if marked != content and copy.write_bytes(marked) else None
    part, mark = _MARKERS[book.suffix]
    with zipfile.ZipFile(book) as original:
        content = original.read(part) if part in original.namelist() else b""
        if (marked := mark(content)) == content:
            return None
        with zipfile.ZipFile(copy, "w") as archive:
            for name in original.namelist():
                archive.writestr(name, marked if name == part else original.read(name))
    return copy


def _marked_xlsx(styles: bytes) -> bytes:
    ids = set(_BUILT_IN)
    for element in re.findall(rb"<(?:\w+:)?numFmt\s(?:\"[^\"]*\"|'[^']*'|[^>])*>", styles):
        given = {
            key: text for key, _, text in re.findall(r"(\w+)=([\"'])(.*?)\2", element.decode())
        }
        if is_percent_format(html.unescape(given.get("formatCode", ""))):
            ids.add(int(given["numFmtId"]))
    return re.sub(
        rb"(<(?:\w+:)?xf\s[^>]*?numFmtId=[\"'])(\d+)",
        lambda style: style[1] + b"%d" % _DURATION if int(style[2]) in ids else style[0],
        styles,
    )


def _marked_ods(content: bytes) -> bytes:
    return re.sub(
        rb"<table:table-cell\s[^>]*office:value-type=\"percentage\"[^>]*>",
        lambda cell: (
            cell[0]
            .replace(b'"percentage"', b'"string"')
            .replace(b"office:value=", b"office:string-value=")
        ),
        content,
    )


def _marked_xlsb(styles: bytes) -> bytes:
    """BrtFmt holds an id, a count and UTF-16; BrtXF a parent and then its format's id."""
    ids = set(_BUILT_IN)
    for found in re.finditer(rb"(?s)(?=\x2c(?:[\x80-\xff].|[\0-\x7f])(..)(.)\0\0\0)", styles):
        code = styles[found.end(2) + 3 :][: 2 * found[2][0]].decode("utf-16-le", "replace")
        if is_percent_format(code):
            ids.add(int.from_bytes(found[1], "little"))
    return _restyled(rb"(?s)(\x2f\x10..)(..)", styles, ids)


def _marked_xls(content: bytes) -> bytes:
    """Format holds an id, a count, a flag for UTF-16 and text; XF a font and then that id."""
    styles = re.search(rb"(?s)(?:\xe0\0\x14\0.{20}){8,}", content)
    start, end = styles.span() if styles else (0, 0)  # the formats come before them
    ids = set(_BUILT_IN)
    for found in re.finditer(rb"(?s)(?=\x1e\x04..(..)(.)\0([\0\1]))", content[:start]):
        size = found[3][0] + 1
        code = content[found.end(3) : found.end(3) + size * found[2][0]]
        if is_percent_format(code.decode("utf-16-le" if size == 2 else "latin-1", "replace")):
            ids.add(int.from_bytes(found[1], "little"))
    marked = _restyled(rb"(?s)(\xe0\0\x14\0..)(..)", content[start:end], ids)
    return content[:start] + marked + content[end:]


def _restyled(pattern: bytes, records: bytes, ids: set[int]) -> bytes:
    def restyle(style: re.Match[bytes]) -> bytes:
        is_percent = int.from_bytes(style[2], "little") in ids
        return style[1] + _DURATION.to_bytes(2, "little") if is_percent else style[0]

    return re.sub(pattern, restyle, records)


_MARKERS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    ".xlsx": ("xl/styles.xml", _marked_xlsx),
    ".xlsb": ("xl/styles.bin", _marked_xlsb),
    ".ods": ("content.xml", _marked_ods),
}
