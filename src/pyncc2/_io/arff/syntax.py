"""The layer around liac-arff: tidy a line into the one form that it parses reliably.

Weka separates values by any run of commas and white space, and ends a line at a ``%``. liac-arff
does neither, truncates ``integer`` columns, and can take exponential time on a header line. So it
is given comma-joined tokens under ``string`` declarations, and it decodes them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

import arff

from pyncc2._errors import DataError
from pyncc2._table.texts import Texts

_VALUE = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\x00-\x20,{}%'"][^\x00-\x20,{}%]*"""
)
_TOKEN = re.compile(_VALUE.pattern + r"""|%.*|[{}'"]""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "a": "\a", "v": "\v"}
_NEEDS_CARE = re.compile(r"""[\\\s]|\A[^'"].*['"]""")
_NEEDS_QUOTES = re.compile(r"""[\x00-\x20,{}%'"\\]|\A\??\Z|\s""")
_ENCODED = str.maketrans(
    {"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\0": r"\000"}
)


def tokens(line: str, place: str) -> list[str]:
    """Split a line into values and braces, with their quotes and without the comment.

    >>> tokens("1,,'a, b'  {x} % note", "")
    ['1', "'a, b'", '{', 'x', '}']
    """
    found: list[str] = _TOKEN.findall(line)
    if found and found[-1][0] == "%":
        found.pop()
    if "'" in found or '"' in found:
        raise DataError(
            f"{place}: a quote is not closed. Close it on the same line, or write \\' for a "
            "quote inside a value."
        )
    return found


def are_tokens(texts: Iterable[str]) -> bool:
    """Tell whether each text is one value, and nothing more."""
    return all(map(_VALUE.fullmatch, texts))


def decode_rows(rows: Iterable[Sequence[str]], width: int) -> Iterator[list[str | None]]:
    """Decode rows of ``width`` tokens. A bare ``?`` becomes None."""

    def lines() -> Iterator[str]:
        yield "@relation tidy"
        yield from (f"@attribute a{j} string" for j in range(width))
        yield "@data"
        for row in rows:
            yield ",".join(map(_tidy, row))

    decoded: Iterator[list[str | None]] = arff.load(lines(), return_type=arff.DENSE_GEN)["data"]
    return decoded


def decode(written: Sequence[str]) -> list[str]:
    """Decode names or declared values, among which ``?`` is just text."""
    return ["?" if text is None else text for (text,) in decode_rows(zip(written), 1)]


def decode_column(written: Texts) -> Texts:
    """Decode a column's distinct tokens. A bare ``?`` becomes a gap."""
    decoded: dict[str, str | None] = {"?": None}
    if quoted := [token for token in written.distinct if token[0] in "'\""]:
        decoded |= zip(quoted, decode(quoted), strict=True)
    return written.map(lambda token: decoded.get(token, token))


def quote(text: str) -> str:
    """Write a name or value as Weka reads it.

    >>> print(quote("sand"), quote("it's wet"), quote("?"))
    sand 'it\\'s wet' '?'
    """
    return f"'{text.translate(_ENCODED)}'" if _NEEDS_QUOTES.search(text) else text


def _tidy(token: str) -> str:
    """Spell escapes in octal, the one way that liac-arff reads as Weka does."""
    if token[0] in "'\"":
        return _ESCAPE.sub(_octal, token) if "\\" in token else token
    if _NEEDS_CARE.search(token) or len(token) > 1000:  # it splits bare rows with csv's limit
        return "'" + token.replace("\\", r"\134").replace("'", r"\047") + "'"
    return token


def _octal(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return "\\" + code.zfill(3)
    if len(code) > 1:
        return "\\" + code.lower()
    character = _CONTROLS.get(code, code)
    return f"\\{ord(character):03o}" if character.isascii() else character
