"""ARFF rows in any form that Weka reads: dense or sparse, with any separators and comments."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._errors import DataError
from pyncc2._io.arff.header import Declaration
from pyncc2._io.arff.syntax import decode_column, decode_rows, tokens
from pyncc2._io.parts import Part
from pyncc2._io.text import Block
from pyncc2._table.labels import parse_number
from pyncc2._table.raw import RawColumn
from pyncc2._table.texts import Texts
from pyncc2._words import plural, show


def read_rows(block: Block, declarations: Sequence[Declaration], path: str) -> Part:
    """Return a block's cells, which liac-arff parses unless the block has sparse rows."""
    lines, dense_rows, dense = [], [], []
    sparse: dict[int, dict[int, str]] = defaultdict(dict)
    for row, (line, words) in enumerate(_split(block, declarations, path)):
        lines.append(line)
        if isinstance(words, dict):
            for j, word in words.items():
                sparse[j][row] = word
        else:
            dense_rows.append(row)
            dense.append(words)

    written = zip(*dense, strict=True) if dense else [()] * len(declarations)
    if dense and len(dense) == len(lines):
        parsed = zip(*decode_rows(dense, len(declarations)), strict=True)
        columns = [
            RawColumn("", Texts.of(cells), tokens=functools.partial(Texts.of, own))
            for cells, own in zip(parsed, written, strict=True)
        ]
    else:
        rows = np.array(dense_rows, np.intp)
        columns = [
            _spread(len(lines), _omitted(declaration), rows, own, sparse[j])
            for j, (declaration, own) in enumerate(zip(declarations, written, strict=True))
        ]
    return Part(np.array(lines, np.intp), columns)


def _spread(
    n_rows: int, omitted: str, dense_rows: Ints, dense: Sequence[str], sparse: dict[int, str]
) -> RawColumn:
    """Return a column, without looking at the cells that sparse rows omit one by one."""
    given = Texts.of([omitted, *dense, *sparse.values()])
    written = Texts(given.distinct, np.zeros(n_rows, given.codes.dtype))
    written.codes[np.append(dense_rows, np.array(list(sparse), np.intp))] = given.codes[1:]
    return RawColumn("", decode_column(written), tokens=lambda: written)


def _omitted(declaration: Declaration) -> str:
    """Return what a sparse row leaves out: 0 or the first declared value, and no gap."""
    if declaration.kind == "numeric":
        return "0"
    return declaration.written[1] if declaration.labels else "?"


def _split(
    block: Block, declarations: Sequence[Declaration], path: str
) -> Iterator[tuple[int, list[str] | dict[int, str]]]:
    """Yield each row's line and its tokens, which for a sparse row are by column."""
    for number, line in enumerate(block.text.split("\n"), block.line):
        place = f"{path}:{number}"
        words = tokens(line, place)
        if not words:
            continue
        if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
            if parse_number(words[-2]) != 1:
                raise DataError(
                    f"{place}: instance weights such as {{{words[-2][:20]}}} are not supported. "
                    "Remove them, and repeat a row to give it more weight."
                )
            del words[-3:]
        if is_sparse := words[0] == "{" and words[-1] == "}":
            words = words[1:-1]
        if "{" in words or "}" in words:
            raise DataError(f"{place}: a brace is out of place. Quote a value that holds one.")
        if not is_sparse and len(words) != len(declarations):
            raise _wrong_count(len(words), declarations, place)
        yield number, _by_column(words, len(declarations), place) if is_sparse else words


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


def _by_column(words: list[str], width: int, place: str) -> dict[int, str]:
    indices = [int(w) for w in words[::2] if w.isascii() and w.isdigit() and len(w) < 10]
    in_range = len(indices) == len(words[::2]) and all(index < width for index in indices)
    if len(words) % 2 or not in_range or len(set(indices)) < len(indices):
        raise DataError(
            f"{place}: this sparse row is malformed. Write {{INDEX VALUE, ...}}, using each "
            f"index from 0 to {width - 1} at most once."
        )
    return dict(zip(indices, words[1::2], strict=True))
