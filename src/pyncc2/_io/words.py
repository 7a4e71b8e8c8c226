"""A column of short cells as 8-byte words, which NumPy compares and computes on as numbers."""

import functools
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints, Values
from pyncc2._table.texts import Texts, code_type

WIDEST = 64
_FEWEST = 200  # with fewer cells, a dictionary is quicker
_FIRST_SAMPLE = 1024
_ALL_BITS = np.uint64(2**64 - 1)
_GOLDEN = 0x9E3779B97F4A7C15


class Words(NamedTuple):
    """Each cell's bytes, after as many of those before it as fill whole words; words by cells."""

    words: Values
    length: Ints

    def take(self, rows: Ints) -> "Words":
        """Return some of the cells."""
        return Words(self.words[:, rows], self.length[rows])

    def last(self, length: Ints) -> Values:
        """Return the bits of each cell's last ``length`` bytes."""
        if len(self.words) > 1:
            places = length.astype(np.intp)
            return np.array([masks.take(places) for masks in _masks(len(self.words))])
        return ~(_ALL_BITS >> (length.astype(np.uint64) << np.uint64(3)))[None]

    def cells(self) -> list[bytes]:
        """Return each cell's own bytes."""
        own = np.ascontiguousarray((self.words & self.last(self.length)).T)
        return [cell.lstrip(b"\0") for cell in own.view(f"S{8 * len(self.words)}").ravel().tolist()]

    def texts(self) -> Texts:
        """Return the cells, decoding each distinct one once."""
        if len(self.length) < _FEWEST:
            return Texts.of([cell.decode() for cell in self.cells()])
        first, codes = _factorized(self.words & self.last(self.length), _FIRST_SAMPLE)
        distinct = [cell.decode() for cell in self.take(first).cells()]
        return Texts(distinct, codes.astype(code_type(len(first))))


@functools.cache
def _masks(n_words: int) -> Values:
    """Return the masks of the last bytes, words by their number."""
    kept = np.tri(8 * n_words + 1, 8 * n_words, -1, np.uint8)[:, ::-1] * np.uint8(255)
    return np.ascontiguousarray(kept).view("<u8").T.copy()


def _factorized(words: Values, sample: int) -> tuple[Ints, Ints]:
    """Return the first of each set of equal cells, in order, and each cell's place among those.

    The first ``sample`` cells fill a hash table, in which all are looked up. That is quicker than
    sorting. Those that it lacks try again among themselves, with a larger sample.
    """
    multiplier = np.uint64(_GOLDEN * (2 * sample + 1) % 2**64)
    hashes = words[0] * multiplier
    for word in words[1:]:
        hashes = (hashes ^ (hashes >> np.uint64(32)) ^ word) * multiplier
    bits = min(sample, len(hashes)).bit_length() + 3
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    rows = np.arange(min(sample, len(slots)))
    table = np.zeros(1 << bits, np.intp)
    table[slots[rows[::-1]]] = rows[::-1]
    first = np.flatnonzero(table.take(slots[:sample]) == rows)
    table[slots[first]] = np.arange(len(first))
    codes = table.take(slots, mode="clip")
    differs = words[0][first].take(codes, mode="clip") != words[0]
    for word in words[1:]:
        differs |= word[first].take(codes, mode="clip") != word
    if not len(others := np.flatnonzero(differs)):
        return first, codes
    more, more_codes = _factorized(words[:, others], 64 * sample)
    codes[others] = len(first) + more_codes
    first = np.append(first, others[more])
    if others[0] >= sample:
        return first, codes
    first, rank = np.unique(first, return_inverse=True)
    return first, rank.take(codes, mode="clip")
