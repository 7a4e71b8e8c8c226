"""What pyreadstat doesn't tell of a file: whether it is whole, its weight and its encoding."""

import re
import struct
from typing import Any

_SAV_CODE_PAGE = re.compile(
    rb"\x07\0\0\0\x03\0\0\0\x04\0\0\0\x08\0\0\0.{28}([^\0-\x04].|.[^\0])\0\0", re.DOTALL
)
_DTA_WEIGHT = re.compile(
    rb"_dta\0(?:.{28}_svy_wvar\0.{23}|.{124}_svy_wvar\0.{119})([^\0]+)", re.DOTALL
)
_XPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS(?:  |V8) +HEADER RECORD!{7}(.{15}).{17}")
_XPORT_RECORD = 80  # bytes; a whole transport file is a multiple of this
_DTA_TAIL = 100  # bytes at the end in which the closing tag is sought


def is_cut_short(kind: str, data: bytes, about: Any, n_rows: int) -> bool:
    """Tell whether the end is lost, in the cases in which pyreadstat reads on regardless."""
    if kind == "dta" and data.startswith(b"<"):
        return b"</stata_dta>" not in data[-_DTA_TAIL:]
    if kind == "xport" and (header := _XPORT_ROWS.search(data)):
        end = header.end() + n_rows * sum(about.variable_storage_width.values())
        stated = int(header[1]) if header[1].strip().isdigit() else 0  # 0 before version 8
        return bool(len(data) % _XPORT_RECORD or data[end:].strip(b" \0")) or n_rows < stated
    return False


def has_several_tables(kind: str, data: bytes) -> bool:
    """Tell whether a transport file holds more data sets, which would be read as rows."""
    return kind == "xport" and len(_XPORT_ROWS.findall(data)) > 1


def declares_encoding(kind: str, data: bytes) -> bool:
    """Tell whether the file names its encoding. Old SPSS files call any code page "ASCII"."""
    if kind == "sav":
        return bool(_SAV_CODE_PAGE.search(data))
    if kind == "dta":
        return bool(re.match(rb"<stata_dta><header><release>(?!117)", data))
    return kind == "sas7bdat" and any(data[70:71])


def weight(kind: str, data: bytes, about: Any) -> str | None:
    """Return the variable of SPSS's WEIGHT BY, or of Stata's svyset."""
    if kind == "dta" and (found := _DTA_WEIGHT.search(data)):
        return found[1].decode(errors="replace")
    if kind != "sav":
        return None
    # The header counts in slots of 8 bytes, from 1. A long text takes 32 for each 252 bytes.
    (wanted,), slot = struct.unpack_from("<i" if data[64] else ">i", data, 76), 1
    for name, width in about.variable_storage_width.items():
        if slot == wanted:
            return str(name)
        segments = (width - 1) // 252 if width > 255 else 0
        slot += 32 * segments + -(-(width - 252 * segments) // 8)
    return None
