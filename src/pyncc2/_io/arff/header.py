"""The declarations of an ARFF file."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pyncc2._errors import DataError
from pyncc2._io.arff.syntax import decode, quote, tokens
from pyncc2._table import limits
from pyncc2._table.raw import Kind
from pyncc2._words import show

_NUMERIC = re.compile(r"(numeric|real|integer)( ?[\[(].*[\])])?")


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
