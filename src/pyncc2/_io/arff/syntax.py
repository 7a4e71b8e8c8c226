"""ARFF's tokens. Lines are split here as Weka splits them, and liac-arff decodes quoted values.

Weka separates values by any run of commas and white space, and ends a line at a ``%``. liac-arff
does neither, truncates ``integer`` columns, and can take exponential time on a header line.
"""

import re
from collections.abc import Sequence

from pyncc2._errors import DataError
from pyncc2._table.texts import Texts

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


def decode_column(written: Texts) -> Texts:
    """Decode a column's distinct tokens. A bare ``?`` becomes a gap."""
    decoded = dict(zip(written.distinct, decode(written.distinct), strict=True))
    return written.map({**decoded, "?": None}.get)


def quote(text: str) -> str:
    """Write a name or value as Weka reads it.

    >>> print(quote("sand"), quote("it's wet"), quote("?"))
    sand 'it\\'s wet' '?'
    """
    return f"'{text.translate(_ENCODED)}'" if _NEEDS_QUOTES.search(text) else text


def _octal(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return "\\" + code.zfill(3)
    if len(code) > 1:
        return "\\" + code.lower()
    character = _CONTROLS.get(code, code)
    return f"\\{ord(character):03o}" if character.isascii() else character
