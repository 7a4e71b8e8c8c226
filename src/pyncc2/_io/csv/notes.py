"""Telling the user how a CSV training file was read, and what may have been meant otherwise."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING
from pyncc2._io.csv.sheet import DELIMITERS
from pyncc2._table.labels import label_key
from pyncc2._table.table import Column, Table
from pyncc2._words import listing, show

_FEW_CODES = 6
_ROWS_TO_JUDGE_BY = 6
_OTHER_PROGRAMS_GAP = re.compile(
    r"\.|--+|null|<na>|n\.a\.|missing|#(?:nv|n/[bd]|[a-z/0]+[!?])", re.IGNORECASE
)


def description(table: Table, delimiter: str, gaps: Counter[str]) -> str:
    """Say how the columns were read. ``gaps`` counts the texts that were taken as missing."""
    parts = [f"separated by {DELIMITERS[delimiter]}"]
    parts += ["decimal commas"] * (table.origin.decimal == ",")
    features = table.schema.features
    kinds = {
        "numeric": [feature.name for feature in features if feature.labels is None],
        "percentages, read as fractions": table.origin.percent,
        "nominal": [feature.name for feature in features if feature.labels is not None],
        "class": [table.schema.target.name],
    }
    parts += [f"{kind}: {listing(names, 12)}" for kind, names in kinds.items() if names]
    counts = [f"{n:,} {show(text) if text else 'empty'}" for text, n in gaps.most_common(6)]
    parts += [f"missing: {', '.join(counts)}"] * bool(counts)
    return f"{table.origin.path}: {'; '.join(parts)}."


def doubts(table: Table) -> Iterator[str]:
    """Point out codes read as numbers, gaps and slips read as labels, and a header as a row."""
    assert table.target is not None
    path, columns = table.origin.path, (*table.features, table.target)
    if codes := [column.attribute.name for column in columns if _looks_like_codes(column)]:
        yield (
            f"{path}: only a few whole numbers occur in {listing(codes)}. If they are codes, pass "
            f"--nominal {show(codes[0])}{' and so on' * (len(codes) > 1)}."
        )

    suspects: dict[str, list[str]] = {}
    for (name, labels, _), _ in columns:
        for label in filter(_OTHER_PROGRAMS_GAP.fullmatch, labels or ()):
            if label not in table.origin.options.not_missing:
                suspects.setdefault(label, []).append(name)
    for label, names in suspects.items():
        yield (
            f"{path}: {show(label)} is read as a value of {listing(names)}. If it means missing, "
            f"pass --missing={show(label)}."
        )

    for column in () if table.origin.options.exact_labels else columns:
        name, labels, _ = column.attribute
        if labels and (pair := _look_alikes(labels)):
            counts = np.bincount(column.values[~column.missing], minlength=len(labels))
            rare, usual = sorted(pair, key=lambda code: counts[code])
            yield (
                f"{path}:{table.lines[np.argmax(column.values == rare)]}: {show(labels[rare])} and "
                f"{show(labels[usual])} are read as two values of {show(name)}. If they are one, "
                "spell them alike."
            )

    if len(table.lines) > _ROWS_TO_JUDGE_BY and all(map(_first_is_unique, columns)):
        yield (
            f"{path}:{table.lines[0]}: no other row shares a value with this one. If it is the "
            "real header, delete the headings above it."
        )


def _looks_like_codes(column: Column) -> bool:
    values = column.values[~column.missing]
    if column.attribute.labels is not None or (values % 1).any():
        return False
    return 1 < len(np.unique(values)) <= min(_FEW_CODES, len(values) / 2)


def _look_alikes(labels: tuple[str, ...]) -> tuple[int, int] | None:
    """Find two labels that differ only by stray punctuation, or wide or invisible characters."""
    seen: dict[str, int] = {}
    for code, label in enumerate(labels):
        plain = unicodedata.normalize("NFKC", label)
        visible = "".join(filter(str.isprintable, plain))
        key = label_key(visible.lstrip("' ").rstrip("'.,;:!? "))
        if key and seen.setdefault(key, code) != code:
            return seen[key], code
    return None


def _first_is_unique(column: Column) -> bool:
    first = column.values[0]
    return (
        column.attribute.labels is not None and first != MISSING and first not in column.values[1:]
    )
