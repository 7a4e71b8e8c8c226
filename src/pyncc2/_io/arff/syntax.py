"""The tokens of an ARFF line, as Weka reads them.

Values are separated by any run of commas and white space, and a ``%`` ends the line.
"""

import re
from collections.abc import Iterable

from pyncc2._errors import DataError

_VALUE = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\x00-\x20,{}%'"][^\x00-\x20,{}%]*"""
)
_TOKEN = re.compile(_VALUE.pattern + r"""|%.*|[{}'"]""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "a": "\a", "v": "\v"}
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


def cell(token: str) -> str | None:
    """Decode a value in a row. A bare ``?`` is a gap."""
    return None if token == "?" else decode(token)


def decode(token: str) -> str:
    """Return a name or a value without its quotes and escapes."""
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1])


def quote(text: str) -> str:
    """Write a name or value as Weka reads it.

    >>> print(quote("sand"), quote("it's wet"), quote("?"))
    sand 'it\\'s wet' '?'
    """
    return f"'{text.translate(_ENCODED)}'" if _NEEDS_QUOTES.search(text) else text


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)
