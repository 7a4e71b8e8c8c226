"""Gathering the blocks of a text file into one table, or into one table each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._table.raw import RawColumn


class Part(NamedTuple):
    """The rows of one block."""

    lines: Ints
    columns: list[RawColumn]


def gathered(parts: Iterator[Part], *, whole: bool) -> Iterator[Part]:
    """Yield all the rows as one part, or else each part that has any.

    The last is yielded only once the file has ended, so that its notices are the whole file's.
    """
    held: list[Part] = []
    for part in parts:
        if len(part.lines):
            if held and not whole:
                yield held.pop()
            held.append(part)
    if held:
        # Each column's parts are let go as soon as they are joined.
        columns = [
            RawColumn.joined([part.columns.pop() for part in held])
            for _ in range(len(held[0].columns))
        ]
        yield Part(np.concatenate([part.lines for part in held]), columns[::-1])
