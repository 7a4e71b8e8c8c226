"""CSV records in any form, through the standard library: the way for blocks that aren't plain."""

import csv
import re
from collections import deque
from collections.abc import Iterator

from pyncc2._errors import DataError
from pyncc2._io.headings import Record
from pyncc2._io.text import Block


def read_records(
    block: Block, more: Iterator[Block], path: str, delimiter: str
) -> Iterator[Record]:
    """Yield a block's records. One whose quote is open at the block's end draws on ``more``."""
    # Spaces after a closing quote are stray, but a strict reader refuses them.
    padding = re.compile(rf'(?<=[^"{delimiter}\n]") ++(?={delimiter}|$)', re.MULTILINE)
    waiting: deque[str] = deque()

    def add(text: str) -> None:
        waiting.extend((padding.sub("", text) if '" ' in text else text).split("\n"))

    def lines() -> Iterator[str]:
        while waiting or (following := next(more, None)):
            if not waiting and following:
                add(following.text)
            yield waiting.popleft() + "\n"

    add(block.text)
    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = block.line
    try:
        while waiting:
            cells = next(reader)
            end = block.line + reader.line_num - 1
            yield Record(line, cells, end)
            line = end + 1
    except csv.Error as error:
        if delimiter not in block.text:
            raise DataError(
                f"{path}:{line}: no delimiter follows a quote. Separate the columns with commas, "
                "semicolons or tabs; in R, use write.csv."
            ) from None
        raise DataError(
            f"{path}:{line}: a quote is not closed where its cell ends, or a cell is too long "
            f'({error}). Close the quote, and write "" for a quote inside a cell.'
        ) from None
