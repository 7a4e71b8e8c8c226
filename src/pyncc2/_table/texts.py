"""A column of text in which each distinct cell is held, and looked at, once."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import overload

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Values, blocks


class Texts(Sequence[str]):
    """Cells as places in ``distinct``. The code ``MISSING`` is a cell without a text.

    >>> texts = Texts.of(["b", "a", None, "b"])
    >>> texts.distinct, texts.codes.tolist(), list(texts)
    (['b', 'a'], [0, 1, -1, 0], ['b', 'a', '', 'b'])
    """

    def __init__(self, distinct: list[str], codes: Ints) -> None:
        self.distinct, self.codes = distinct, codes

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> "Texts":
        """Code the cells in the order of their first appearance."""
        distinct = [text for text in dict.fromkeys(cells) if text is not None]
        place: dict[str | None, int] = dict(zip(distinct, range(len(distinct)), strict=True))
        place[None] = MISSING
        codes = np.fromiter(map(place.__getitem__, cells), code_type(len(distinct)), len(cells))
        return cls(distinct, codes)

    @classmethod
    def absent(cls, n_rows: int) -> "Texts":
        """Return cells of which none has a text. They take no memory."""
        return cls([], np.broadcast_to(np.int8(MISSING), n_rows))

    @classmethod
    def joined(cls, parts: Sequence["Texts"]) -> "Texts":
        """Return the cells of one part after another."""
        if len(parts) == 1:
            return parts[0]
        merged = cls.of([text for part in parts for text in part.distinct])
        if not merged.distinct:
            return cls.absent(sum(map(len, parts)))
        ends = np.cumsum([len(part.distinct) for part in parts])
        places = np.split(merged.codes, ends[:-1])
        codes = [part.recoded(place) for part, place in zip(parts, places, strict=True)]
        return cls(merged.distinct, np.concatenate(codes))

    def recoded(self, codes: Ints) -> Ints:
        """Return each cell's code, given a code for each distinct text."""
        found: Ints = self.looked_up(np.append(codes, codes.dtype.type(MISSING)))
        return found

    def looked_up(self, values: Values) -> Values:
        """Return each cell's value, given one for each distinct text and a last for no text."""
        found = np.empty(len(self), values.dtype)
        for rows in blocks(len(self), 8):  # so that the widened codes stay in the cache
            found[rows] = values.take(self.codes[rows])
        return found

    def map(self, change: Callable[[str], str | None]) -> "Texts":
        """Change every text. Those that become equal are merged."""
        changed = list(map(change, self.distinct))
        if changed == self.distinct:
            return self
        merged = Texts.of(changed)
        return Texts(merged.distinct, self.recoded(merged.codes))

    def filled(self, text: str) -> "Texts":
        """Give a text to the cells without one."""
        absent = self.codes == MISSING
        if not absent.any():
            return self
        distinct = self.distinct if text in self.distinct else [*self.distinct, text]
        return Texts(distinct, np.where(absent, np.int32(distinct.index(text)), self.codes))

    def take(self, rows: Ints) -> "Texts":
        """Return some of the cells, and forget the texts that only the others have."""
        taken = self[rows]
        used = set(itertools.compress(self.distinct, taken.counts()))
        return taken.map(lambda text: text if text in used else None)

    def compact(self) -> "Texts":
        """Return the cells with only the texts that occur, and "" for a cell without one."""
        if len(self.distinct) > len(self.codes):
            used, codes = np.unique(self.codes, return_inverse=True)
        else:
            occurs = np.zeros(len(self.distinct) + 1, bool)
            occurs[self.codes] = True
            if occurs[:-1].all() and not occurs[-1]:
                return self
            used, codes = np.flatnonzero(occurs), (occurs.cumsum() - 1).take(self.codes)
        known = range(len(self.distinct))
        distinct = [self.distinct[code] if code in known else "" for code in used.tolist()]
        return Texts(distinct, codes.astype(code_type(len(distinct))))

    def counts(self) -> list[int]:
        """Return the number of cells with each distinct text."""
        if not self.distinct:
            return []
        has_text = self.codes != MISSING
        codes = self.codes if has_text.all() else self.codes[has_text]
        counts: list[int] = np.bincount(codes, minlength=len(self.distinct)).tolist()
        return counts

    def among(self, texts: Iterable[str]) -> Bools:
        """Mark the cells that have one of the texts."""
        wanted = set(texts)
        return np.array([*(text in wanted for text in self.distinct), False]).take(self.codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        cells: list[str] = np.array([*self.distinct, ""], object).take(self.codes).tolist()
        return iter(cells)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | Ints) -> "Texts": ...
    def __getitem__(self, rows: int | slice | Ints) -> "str | Texts":
        if isinstance(rows, slice | np.ndarray):
            return Texts(self.distinct, self.codes[rows])
        return "" if self.codes[rows] == MISSING else self.distinct[self.codes[rows]]


def code_type(count: int) -> type[np.signedinteger]:
    """Return a small type that holds so many codes, and ``MISSING``."""
    return np.int8 if count < 127 else np.int32
