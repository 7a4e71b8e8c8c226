"""Reading ARFF files as Weka does: tokens, then the header, then dense or sparse rows.

Weka separates values by any run of commas and white space, and ends a line at a ``%``. liac-arff
does neither, truncates ``integer`` columns, and can take exponential time on a header line.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pyncc2._data.formats.rows_to_columns import Row, gather
from pyncc2._data.formats.text import TextFile
from pyncc2._data.table import limits
from pyncc2._data.table.raw import Kind, RawColumn, RawTable
from pyncc2._data.table.spelling import parse_number
from pyncc2._data.table.table import TextColumn
from pyncc2._errors import DataError
from pyncc2._words import plural, show

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\x00-\x20,{}%'"][^\x00-\x20,{}%]*|%.*|[{}'"]"""
)
_BARE_VALUES = re.compile(r"[ \n!#$&(-z|~]*+")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "a": "\a", "v": "\v"}
_NEEDS_QUOTES = re.compile(r"""[\x00-\x20,{}%'"\\]|\A\??\Z|\s""")
_ENCODED = str.maketrans(
    {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\000"}
)

_NUMERIC = re.compile(r"(numeric|real|integer)( ?[\[(].*[\])])?")

_INDEX_DIGITS = 9  # more than any column's index has, and few enough for int() to accept


class Declaration(NamedTuple):
    """One ``@attribute`` line."""

    line: int
    name: str
    kind: Kind
    """``numeric``, ``nominal``, ``string`` or ``date``."""
    labels: tuple[str, ...]
    written: tuple[str, ...]
    """The name, and then the labels or the date format, with their quotes."""


class ArffHeader(NamedTuple):
    """Everything down to the ``@data`` line."""

    relation: str
    """As written."""
    declarations: list[Declaration]
    comments: list[str]
    data_line: int


def tokens(line: str, path: str, number: int) -> list[str]:
    """Split a line into values and braces, with their quotes and without the comment.

    >>> tokens("1,,'a, b'  {x} % note", "t.arff", 1)
    ['1', "'a, b'", '{', 'x', '}']
    """
    if _BARE_VALUES.fullmatch(line):
        return line.replace(",", " ").split()
    found: list[str] = _TOKEN.findall(line)
    if found and found[-1][0] == "%":
        found.pop()
    if "'" in found or '"' in found:
        raise DataError(
            f"{path}:{number}: a quote is not closed. Close it on the same line, or write \\' "
            "for a quote inside a value."
        )
    return found


def decode(written: Sequence[str]) -> list[str]:
    """Return the texts that tokens stand for."""
    quoted = [token for token in written if token[0] in "'\""]
    if not quoted:
        return list(written)
    import arff

    # Octal is the one way of writing an escape that liac-arff reads as Weka does.
    rows = [_ESCAPE.sub(_octal, token) for token in quoted]
    loaded = arff.load(iter(["@relation tokens", "@attribute text string", "@data", *rows]))
    decoded = {token: text for token, (text,) in zip(quoted, loaded["data"], strict=True)}
    return [decoded.get(token, token) for token in written]


def quote(text: str) -> str:
    """Write a name or value as Weka reads it.

    >>> print(quote("sand"), quote("it's wet"), quote("?"))
    sand 'it\\'s wet' '?'
    """
    return f"'{text.translate(_ENCODED)}'" if _NEEDS_QUOTES.search(text) else text


def read_header(lines: Iterator[tuple[int, str]], path: str) -> ArffHeader:
    """Parse the header from numbered lines, or say what is wrong with it. The rows stay unread."""
    relation, number = None, 0
    declared: dict[str, Declaration] = {}
    comments = []
    for number, line in lines:
        place = f"{path}:{number}"
        words = tokens(line, path, number)
        keyword = words[0].lower() if words else None
        if keyword is None:
            if "%" in line:
                comments.append(line.strip())
        elif keyword == "@relation" and relation is None and not declared:
            relation = words[1] if len(words) == 2 else quote(" ".join(words[1:]))
        elif keyword == "@attribute":
            declaration = _declaration(_with_continuation(words, lines, path), path, number)
            if earlier := declared.get(declaration.name):
                raise DataError(
                    f"{place}: attribute {show(earlier.name)} is declared twice, first on line "
                    f"{earlier.line}. Rename one of them."
                )
            declared[declaration.name] = declaration
            limits.check_shape(place, 0, len(declared))
        elif keyword == "@data" and declared:
            if len(words) > 1:
                raise DataError(f"{place}: text follows @data. Start the rows on the next line.")
            relation = relation or quote(Path(path).stem)
            return ArffHeader(relation, [*declared.values()], comments, number)
        else:
            expected = "@attribute or @data" if declared else "@attribute"
            raise DataError(
                f"{place}: {expected} expected, but found {show(line.strip())}. Declare each "
                "column with @attribute, put a @data line before the rows, and start comments "
                "with %."
            )
    raise DataError(
        f"{path}:{number + 1}: the file ends without a @data line. Add one after "
        "the @attribute lines, and then the rows."
    )


def read_arff(
    text: TextFile, header: ArffHeader, lines: Iterator[tuple[int, str]], *, whole: bool
) -> Iterator[RawTable]:
    """Yield the rows of the numbered lines that follow the header, whole or block by block."""
    path, declarations = text.path, header.declarations
    limits.check_shape(path, text.n_lines - header.data_line, len(declarations))
    is_numeric = [declaration.kind == "numeric" for declaration in declarations]
    block = None
    for block in gather(_rows(lines, declarations, path), is_numeric, whole=whole):
        columns = list(map(_declared, declarations, block.columns))
        yield RawTable(
            path, header.relation, columns, block.lines, declared=True, notices=text.notices
        )
    if block is None:
        raise DataError(f"{path}:{header.data_line}: no rows follow @data. Add some.")


def _with_continuation(words: list[str], lines: Iterator[tuple[int, str]], path: str) -> list[str]:
    """Join the lines of a value list that was wrapped."""
    more = words
    while words[2:3] == ["{"] and "}" not in more:
        number, line = next(lines, (0, "@"))
        if line.lstrip().startswith("@"):
            break
        more = tokens(line, path, number)
        words += more
    return words


def _declaration(words: list[str], path: str, line: int) -> Declaration:
    place = f"{path}:{line}"
    if len(words) < 3 or words[1] in "{}":
        raise DataError(f"{place}: a name and a type are expected. Write @attribute NAME TYPE.")
    (name,) = decode(words[1:2])
    kind, rest = words[2].lower(), words[3:]
    if kind == "{":
        return Declaration(
            line, name, "nominal", _labels(name, rest, place), (words[1], *rest[:-1])
        )
    if _NUMERIC.fullmatch(" ".join(words[2:]).lower()):
        return Declaration(line, name, "numeric", (), (words[1],))
    if (kind == "string" and not rest) or kind == "date":
        return Declaration(
            line, name, "date" if kind == "date" else "string", (), (words[1], *rest)
        )
    if kind == "relational":
        raise DataError(
            f"{place}: {show(name)} is relational, which is not supported. Flatten the data to "
            "one row per instance."
        )
    raise DataError(
        f"{place}: {show(name)} has the unknown type {show(' '.join(words[2:]))}. Use numeric, "
        "string, date or a list in braces such as {no,yes}, and quote a name that has spaces."
    )


def _labels(name: str, words: list[str], place: str) -> tuple[str, ...]:
    if words[-1:] != ["}"] or words.count("}") > 1 or "{" in words:
        raise DataError(
            f"{place}: the values of {show(name)} don't end with the line's only '}}'. Close the "
            "list, and quote any value that holds a brace or a %."
        )
    remedy = "Declare it as a string, which leaves it out."
    limits.check(place, f"values of {show(name)}", len(words) - 1, limits.VALUES, remedy)
    labels = decode(words[:-1])
    for label, count in Counter(labels).items():
        if count > 1:
            raise DataError(
                f"{place}: {show(name)} lists {show(label)} twice. Remove one, and quote any "
                "value that has a space."
            )
    return tuple(labels)


def _declared(declaration: Declaration, written: RawColumn) -> RawColumn:
    """Decode a column of tokens, and add what the header says of it."""
    return RawColumn(
        declaration.name,
        _decode_column(written.texts),
        written.numbers,
        spell=(lambda: _decode_column(written.spelled())) if written.spell else None,
        kind=declaration.kind,
        labels=declaration.labels if declaration.kind == "nominal" else None,
        written=declaration.written,
        tokens=written.spelled,
        line=declaration.line,
    )


def _rows(
    lines: Iterator[tuple[int, str]], declarations: Sequence[Declaration], path: str
) -> Iterator[Row]:
    """Yield each row's line, and a token for each column."""
    omitted = list(map(_omitted, declarations))
    for number, line in lines:
        words = tokens(line, path, number)
        if "{" in line or "}" in line:
            words = _without_braces(words, omitted, f"{path}:{number}")
        if len(words) == len(declarations):
            yield number, words
        elif words:
            raise _wrong_count(len(words), declarations, f"{path}:{number}")


def _omitted(declaration: Declaration) -> str:
    """Return what a sparse row leaves out: 0 or the first declared value, and no gap."""
    if declaration.kind == "numeric":
        return "0"
    return declaration.written[1] if declaration.labels else "?"


def _without_braces(words: list[str], omitted: list[str], place: str) -> list[str]:
    """Drop a weight of 1, and fill a sparse row."""
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        if parse_number(words[-2]) != 1:
            raise DataError(
                f"{place}: instance weights such as {{{words[-2][:20]}}} are not supported. "
                "Remove them, and repeat a row to give it more weight."
            )
        words = words[:-3]
    if is_sparse := words[:1] == ["{"] and words[-1] == "}":
        words = words[1:-1]
    if "{" in words or "}" in words:
        raise DataError(f"{place}: a brace is out of place. Quote a value that holds one.")
    if not is_sparse:
        return words
    indices = [
        int(w) for w in words[::2] if w.isascii() and w.isdigit() and len(w) <= _INDEX_DIGITS
    ]
    if 2 * len({index for index in indices if index < len(omitted)}) != len(words):
        raise DataError(
            f"{place}: this sparse row is malformed. Write {{INDEX VALUE, ...}}, using each "
            f"index from 0 to {len(omitted) - 1} at most once."
        )
    row = omitted.copy()
    for index, word in zip(indices, words[1::2], strict=True):
        row[index] = word
    return row


def _wrong_count(count: int, declarations: Sequence[Declaration], place: str) -> DataError:
    found = f"{place}: {plural(count, 'value')}, {len(declarations)} expected"
    last = show(declarations[-1].name)
    if count < len(declarations):
        return DataError(
            f"{found}, so the row ends before {last}. Write ? for a missing value, and quote a "
            "value that holds a %."
        )
    return DataError(
        f"{found}, so the row goes on after {last}. Quote a value that has a space or a comma, "
        "and write decimals with a point."
    )


def _decode_column(written: TextColumn) -> TextColumn:
    """Decode a column's distinct tokens. A bare ``?`` becomes a gap."""
    decoded = dict(zip(written.distinct, decode(written.distinct), strict=True))
    return written.map({**decoded, "?": None}.get)


def _octal(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return "\\" + code.zfill(3)
    if len(code) > 1:
        return "\\" + code.lower()
    character = _CONTROLS.get(code, code)
    return f"\\{ord(character):03o}" if character.isascii() else character
