"""Reading the data files of SPSS, Stata and SAS, and checking what pyreadstat doesn't report."""

import datetime
import io
import re
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyreadstat

from pyncc2._data.formats.text import codec_name
from pyncc2._data.table import limits
from pyncc2._data.table.raw import RawColumn, RawTable, cell_text, widened
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import NameMatcher, sort_labels
from pyncc2._data.table.table import Attribute, CellNamer, MinorNotice, TextColumn
from pyncc2._errors import DataError, Flag
from pyncc2._words import listing, plural, show

_SAV_CODE_PAGE = re.compile(
    rb"\x07\0\0\0\x03\0\0\0\x04\0\0\0\x08\0\0\0.{28}([^\0-\x04].|.[^\0])\0\0", re.DOTALL
)
_DTA_WEIGHT = re.compile(
    rb"_dta\0(?:.{28}_svy_wvar\0.{23}|.{124}_svy_wvar\0.{119})([^\0]+)", re.DOTALL
)
_XPORT_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS(?:  |V8) +HEADER RECORD!{7}(.{15}).{17}")
_XPORT_RECORD = 80  # bytes; a whole transport file is a multiple of this
_DTA_TAIL = 100  # bytes at the end in which the closing tag is sought

_PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS transport"}
_FAILURES = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError)
_MOST_NAMED = 12  # columns that a notice lists
_GREATEST_TIME = 1e13  # in the units of a date's format; a greater number is kept as a number
_ICONV_NAMES = {"utf-8-sig": "utf-8", "mac-roman": "macintosh", "mac-latin2": "mac-centraleurope"}

# The families of date formats. Each has the moment that 0 stands for, or None for a time of day or
# a duration, and what 1 stands for: so many of NumPy's seconds, days or months.
_Scale = tuple[str | None, float, str]
_SAS_DATES: dict[str, _Scale] = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS|ND)8601(D[NTXZ]|LX)"
    r"|NLDATM\w*|\w{3}DFDT": ("1960", 1, "s"),
    r"TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|(E|B|IS|ND)8601(T[MXZ]|LZ)|NLTIM\w+": (None, 1, "s"),
    r"DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|YEAR|MONTH|QTRR?"
    r"|(MON|DOW)NAME|WEEKDAY|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]|JULIAN|JULDAY|PDJUL[GI]|HDATE"
    r"|HEBDATE|MINGUO|NENGO|(E|B|IS|ND)8601DA|NLDATE\w*|\w{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)": (
        "1960",
        1,
        "D",
    ),
}
_DATES: dict[str, dict[str, _Scale]] = {
    "sav": {
        r"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS": ("1582-10-14", 1, "s"),
        r"[DM]?TIME": (None, 1, "s"),
    },
    "dta": {
        r"%-?tc.*": ("1960", 0.001, "s"),
        r"%-?(t?d|tb).*": ("1960", 1, "D"),
        r"%-?tw.*": ("1960", 365.25 / 52, "D"),
        r"%-?tm.*": ("1960", 1, "M"),
        r"%-?tq.*": ("1960", 3, "M"),
        r"%-?th.*": ("1960", 6, "M"),
        r"%-?ty.*": ("0000", 12, "M"),
    },
    "sas7bdat": _SAS_DATES,
    "xport": _SAS_DATES,
}


def read_statistics(kind: str, file: IO[bytes], path: str, request: ReadRequest) -> RawTable:
    """Read a file with its value labels. The codes that it declares missing become gaps."""
    encoding = request.options.encoding or request.options.code_page
    data, about, value_labels, weight = _load(kind, file.read(), path, encoding)
    like = request.like
    expected = [*like.features, like.target] if like else []
    matcher = NameMatcher([attribute.name for attribute in expected])
    columns, declared, partly = [], {}, []
    for name, cells in data.items():
        given = [cell if cell == cell else None for cell in cells]  # some releases give NaN
        values = _without_missing(given, about, name)
        codes = []
        if count := values.count(None) - given.count(None):
            declared[name] = count
            codes = sort_labels(cell_text(code) or "" for code in set(given) - {*values, None})
        column = RawColumn.of_values(name, values)
        labels, place = value_labels.get(name, {}), matcher.find(name)
        if scale := _date_scale(kind, about.original_variable_types.get(name) or ""):
            dates = {value: _date(value, scale) for value in set(values)}
            column = RawColumn(name, TextColumn.of([dates[value] for value in values]), kind="date")
        elif _shows_labels(values, labels, None if place is None else expected[place]):
            texts = [labels.get(value) or cell_text(value) for value in values]
            column = RawColumn(name, TextColumn.of(texts), kind="nominal")
        elif column.numbers is not None:
            if not labels.keys().isdisjoint(values):
                partly.append(name)
            if about.readstat_variable_types.get(name) == "float":
                column = RawColumn.of_numbers(name, widened(column.numbers.astype(np.float32)))
        # SPSS's "Select Cases" leaves this variable behind, and saves the unselected rows too.
        label = about.column_names_to_labels.get(name) or ""
        is_filter = name.lower() == "filter_$" or label.endswith("(FILTER)")
        columns.append(
            column._replace(
                value_labels={cell_text(code) or "": text for code, text in labels.items()} or None,
                title=label.strip(),
                missing_codes=tuple(codes),
                role="weight" if name == weight else "filter" if is_filter else None,
            )
        )

    notices: list[str] = []
    if declared:
        named = [*declared.items()][:_MOST_NAMED]
        counts = ", ".join(f"{count:,} in {show(name)}" for name, count in named)
        text = (
            f"{path}: {plural(sum(declared.values()), 'cell')} with a code that the file declares "
            f"missing, read as gaps: {counts}{' and more' if len(declared) > len(named) else ''}."
        )
        notices.append(MinorNotice(text))
    if partly and like is None:
        text = f"{path}: only some values of {listing(partly)} have a label; the numbers are used."
        notices.append(MinorNotice(text))
    if kind == "dta" and (undefined := _with_undefined_labels(about)):
        notices.append(
            f"{path}: the value labels of {listing(undefined)} are named but not defined, so the "
            "codes are used."
        )
    return RawTable(
        path,
        Path(path).stem,
        columns,
        np.arange(1, len(columns[0].texts) + 1),
        CellNamer(has_lines=False),
        layout=f"{_PROGRAMS[kind]} file",
        notices=notices,
    )


def _load(
    kind: str, content: bytes, path: str, encoding: str | None
) -> tuple[Any, Any, Mapping[str, Mapping[Any, str]], str | None]:
    """Return the columns by name, what the file says of them, their value labels and the weight."""
    # In a transport file, pyreadstat would read further data sets as rows.
    if kind == "xport" and len(_XPORT_ROWS.findall(content)) > 1:
        raise DataError(f"{path}: this holds several data sets. Save the one that you need alone.")
    encoding = encoding and _iconv_name(encoding)
    encoding = None if _declares_encoding(kind, content) else encoding
    try:
        about = _read(kind, content, metadataonly=True, encoding=encoding)[1]
        limits.check_shape(path, about.number_rows or 0, about.number_columns)
        gaps = {} if kind == "xport" else {"user_missing": True}
        data, about = _read(
            kind, content, encoding=encoding, disable_datetime_conversion=True, **gaps
        )
        labels = about.variable_value_labels
        # SAS keeps value labels in a catalog beside the data.
        catalogs = Path(path).with_suffix(".sas7bcat"), Path(path).with_name("formats.sas7bcat")
        if kind == "sas7bdat" and (catalog := next(filter(Path.is_file, catalogs), None)):
            _, found = pyreadstat.read_sas7bcat(catalog, encoding=encoding, output_format="dict")
            formats = found.value_labels
            labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    except _FAILURES as error:
        raise DataError(
            f"{path}: this can't be read as a file of {_PROGRAMS[kind]} ({error}). If it is "
            "damaged or cut short, copy or save it again. If its text is the cause, name its ",
            Flag("--encoding"),
            ".",
        ) from None
    n_rows = len(next(iter(data.values()), ()))
    if _is_cut_short(kind, content, about, n_rows) or _lost_labels(kind, content, about, encoding):
        raise DataError(
            f"{path}: the file is cut short, after {plural(n_rows, 'row')}. Copy or save it again."
        )
    if not n_rows:
        raise DataError(f"{path}: there are no rows. Add some.")
    return data, about, labels, _weight(kind, content, about)


def _read(kind: str, content: bytes, **options: Any) -> Any:
    reader = getattr(pyreadstat, f"read_{kind}")
    return reader(io.BytesIO(content), output_format="dict", **options)


def _iconv_name(encoding: str) -> str:
    """Spell an encoding as pyreadstat's converter does, which is not always as Python does."""
    name = codec_name(encoding).replace("_", "-")
    return _ICONV_NAMES.get(name, name)


def _with_undefined_labels(about: Any) -> list[str]:
    """Return the columns that name a set of value labels which the file lacks."""
    return [name for name, key in about.variable_to_label.items() if key not in about.value_labels]


def _lost_labels(kind: str, content: bytes, about: Any, encoding: str | None) -> bool:
    """Tell whether an old Stata file, which has no end mark, breaks off among its value labels.

    A column may also name a set of labels that was never defined. The file is then whole, and so
    ends with its last row or its last set, which one byte fewer would spoil.
    """
    is_old = kind == "dta" and not content.startswith(b"<")
    if not is_old or not _with_undefined_labels(about):
        return False
    try:
        shorter = _read(kind, content[:-1], encoding=encoding, disable_datetime_conversion=True)[1]
    except _FAILURES:
        return False
    return bool(shorter.value_labels == about.value_labels)


def _date_scale(kind: str, display_format: str) -> _Scale | None:
    families = _DATES[kind].items()
    fits = (s for name, s in families if re.fullmatch(rf"(?i)(?:{name})[\d.]*", display_format))
    return next(fits, None)


def _date(value: Any, scale: _Scale) -> str | None:
    """Spell a date or a time, for the copies and the reports that show it.

    >>> _date(21004.0, ("1960", 1, "D")), _date(3660.0, (None, 1, "s"))
    ('2017-07-04', '1:01:00')
    """
    origin, step, unit = scale
    if not isinstance(value, int | float) or abs(value * step) > _GREATEST_TIME:
        return cell_text(value)
    if origin is None:
        return cell_text(datetime.timedelta(seconds=value))
    moment = np.datetime64(origin) + np.array(round(value * step), f"m8[{unit}]")
    return str(np.datetime_as_string(moment, "auto"))


def _without_missing(values: list[Any], about: Any, name: str) -> list[Any]:
    """Blank SPSS's missing codes and ranges, and the lettered gaps of Stata and SAS."""
    ranges, codes = about.missing_ranges.get(name, ()), about.missing_user_values.get(name, ())
    if not ranges and not codes:
        return values

    def is_in_range(value: Any) -> bool:
        comparable = (span for span in ranges if type(span["lo"]) is type(value))
        return any(span["lo"] <= value <= span["hi"] for span in comparable)

    missing = {*codes, *filter(is_in_range, set(values))}
    return [None if value in missing else value for value in values]


def _shows_labels(values: list[Any], labels: Mapping[Any, str], expected: Attribute | None) -> bool:
    """Tell whether value labels stand for the codes. A partly labelled scale stays numeric."""
    if not labels:
        return False
    if expected is not None:
        known = NameMatcher(expected.labels or ())
        return any(label.strip() in known for label in labels.values())
    seen = set(values) - {None, ""}
    return bool(seen) and all(value in labels or isinstance(value, str) for value in seen)


def _is_cut_short(kind: str, data: bytes, about: Any, n_rows: int) -> bool:
    """Tell whether the end is lost, in the cases in which pyreadstat reads on regardless."""
    if kind == "dta" and data.startswith(b"<"):
        return b"</stata_dta>" not in data[-_DTA_TAIL:]
    if kind == "xport" and (header := _XPORT_ROWS.search(data)):
        end = header.end() + n_rows * sum(about.variable_storage_width.values())
        stated = int(header[1]) if header[1].strip().isdigit() else 0  # 0 before version 8
        return bool(len(data) % _XPORT_RECORD or data[end:].strip(b" \0")) or n_rows < stated
    return False


def _declares_encoding(kind: str, data: bytes) -> bool:
    """Tell whether the file names its encoding. Old SPSS files call any code page "ASCII"."""
    if kind == "sav":
        return bool(_SAV_CODE_PAGE.search(data))
    if kind == "dta":
        return bool(re.match(rb"<stata_dta><header><release>(?!117)", data))
    return kind == "sas7bdat" and any(data[70:71])


def _weight(kind: str, data: bytes, about: Any) -> str | None:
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
