"""Whether commas, semicolons or tabs separate the columns."""

import itertools
import re
from collections import Counter

from pyncc2._io.headings import TOP_ROWS, is_named

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas"}
"""The least likely to occur inside a cell comes first, and wins a tie."""

_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t])"?[,;\t]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'"(?<![^\n,;\t ]")(?:[^"]++|"")*+"')


def find_delimiter(head: str, lone: str | None) -> tuple[str, int]:
    """Return the delimiter, and the number of lines that only state it, as Excel's ``sep=`` does.

    It is the one that occurs, outside quotes, in the longest run of lines, and then the one that
    gives the most lines one width. So the header outweighs the decimal commas below it.

    >>> find_delimiter("Trial, May\\nkg;class\\n1,5;a\\n2,5;b", None)
    (';', 0)
    """
    if stated := _SEPARATOR_LINE.match(head):
        return stated[1], 1
    first_line = head.partition("\n")[0]
    if "\t" not in first_line and is_named(first_line.strip('" '), lone):
        return next((unused for unused in ",;\t" if unused not in head), ","), 0
    sample = "\n".join(head.split("\n", 4 * TOP_ROWS)[: 4 * TOP_ROWS])
    lines = [line for line in _QUOTED.sub("x", sample).split("\n") if line.strip()][:TOP_ROWS]

    def evidence(delimiter: str) -> tuple[int, int]:
        counts = [line.count(delimiter) for line in lines]
        runs = [len(list(run)) for found, run in itertools.groupby(counts, bool) if found]
        return max(runs, default=0), max(Counter(filter(None, counts)).values(), default=0)

    best = max(DELIMITERS, key=evidence)
    return best if evidence(best)[0] else ",", 0
