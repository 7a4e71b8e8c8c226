"""Telling the user how a training table was read, and what may have been meant otherwise."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Floats, distinct_values
from pyncc2._options.reading import ReadOptions
from pyncc2._table.content import Content
from pyncc2._table.gaps import may_be_a_gap, missing_flag
from pyncc2._table.labels import label_key, number_label
from pyncc2._table.table import Column, Table
from pyncc2._words import listing, plural, show, typed

_FEW_CODES = 6
_ROWS_TO_JUDGE_BY = 6
_MOST_NOTES = 5
_ZERO_PADDED = re.compile("0[0-9]+")
_TICKED = re.compile("[1-9][0-9]?(?:,[1-9][0-9]?)?")
_HIGH_CODE = re.compile(r"9|9+[6-9]|9{2,}\.9+|8{2,}|7{2,}|6{3,}")
_LOW_CODE = re.compile(r"-(?:[1-9]|9+[6-9]|9{2,}\.9+|8{2,}|7{2,}|6{2,})")


def description(table: Table, layout: str, gaps: Counter[str]) -> str:
    """Say how the columns were read. ``gaps`` counts the texts that were taken as missing."""
    parts = [layout] if layout else []
    if table.origin.decimal == ",":
        parts.append("decimal commas")
    features = table.schema.features
    kinds = {
        "numeric": [feature.name for feature in features if feature.labels is None],
        "percentages, read as fractions": table.origin.percent,
        "nominal": [feature.name for feature in features if feature.labels is not None],
        "class": [table.schema.target.name],
    }
    parts += [f"{kind}: {listing(names, 12)}" for kind, names in kinds.items() if names]
    counts = [f"{n:,} {show(text) if text else 'empty'}" for text, n in gaps.most_common(6)]
    if counts:
        parts.append(f"missing: {', '.join(counts)}")
    return f"{table.origin.path}: {'; '.join(parts)}."


def doubts(table: Table) -> Iterator[str]:
    """Point out codes read as numbers, and gaps and slips read as labels."""
    assert table.target is not None
    path, columns = table.origin.path, (*table.features, table.target)
    if codes := [column.attribute.name for column in columns if _looks_like_codes(column)]:
        yield (
            f"{path}: only a few whole numbers occur in {listing(codes)}. If they are codes, pass "
            f"--nominal {typed(codes[0])}{' and so on' if len(codes) > 1 else ''}."
        )

    suspects: dict[str, list[str]] = {}
    for column in columns:
        name, labels, _ = column.attribute
        for label in labels or ():
            is_kept = label in table.origin.options.not_missing
            if not is_kept and may_be_a_gap(label, is_class=column is table.target):
                suspects.setdefault(label, []).append(name)
    for label, names in suspects.items():
        flag = missing_flag(names[0], label) if len(names) == 1 else f'--missing="{label}"'
        yield (
            f"{path}: {show(label)} is read as a value of {listing(names)}. If it means missing, "
            f"pass {flag}."
        )

    for column in () if table.origin.options.exact_labels else columns:
        name, labels, _ = column.attribute
        if labels and (pair := _look_alikes(labels)):
            counts = np.bincount(column.values[~column.missing], minlength=len(labels))
            rare, usual = sorted(pair, key=lambda code: counts[code])
            yield (
                f"{table.place(int(np.argmax(column.values == rare)), name)}: {show(labels[rare])} "
                f"and {show(labels[usual])} are read as two values of {show(name)}. If they are "
                "one, spell them alike."
            )


def lone_class(table: Table) -> Iterator[str]:
    """Point out a class with one value, on which any classifier is always right."""
    if len(table.schema.classes) == 1:
        yield (
            f"{table.origin.path}: the class {show(table.schema.target.name)} has one value only. "
            "If another column is the class, name it with --class."
        )


def codes_as_numbers(
    content: Content, mark: str, delimiter: str | None, options: ReadOptions
) -> Iterator[str]:
    """Point out spellings that suggest codes, in a column that is read as numbers."""
    name, remedy = show(content.name), f"pass --nominal {typed(content.name)}"
    if padded := list(filter(_ZERO_PADDED.fullmatch, content.counts)):
        place, text = content.first(padded)
        yield (
            f"{place}: {show(text)} in {name} is read as the number {text.lstrip('0') or 0}. If it "
            f"is a code, {remedy}."
        )
    if mark == "," and options.decimal is None and all(map(_TICKED.fullmatch, content.counts)):
        texts = content.spelled.counts
        if all(map(_TICKED.fullmatch, texts)) and _are_ticked(
            [t for t in texts if "," in t], delimiter
        ):
            place, text = content.spelled.first(text for text in texts if "," in text)
            yield (
                f"{place}: {show(text)} in {name} is read as the number {text.replace(',', '.')}. "
                f"If it lists ticked options, {remedy}."
            )


def _are_ticked(texts: list[str], delimiter: str | None) -> bool:
    """Tell "1,3" and "2,4" from decimals. Beside semicolons, which go with those, ask for more."""
    pairs = [[int(part) for part in text.split(",")] for text in texts]
    if delimiter == ";":
        return len({last for _, last in pairs}) > 1 and all(first < last for first, last in pairs)
    return bool(pairs) and all(first != last for first, last in pairs)


def far_codes(table: Table) -> Iterator[str]:
    """Point out numbers such as 999 and -99 that lie far from the rest of their column."""
    found = [
        (column, codes)
        for column in table.features
        if column.attribute.labels is None and (codes := _far_codes(column.values))
    ]
    for column, codes in found[:_MOST_NOTES]:
        name, rows = column.attribute.name, np.flatnonzero(np.isin(column.values, codes))
        tokens = list(map(number_label, codes))
        yield (
            f"{table.place(rows[0], name)}: {show(name)} has {' or '.join(tokens)} in "
            f"{plural(len(rows), 'row')}, far from its other values. If that is a code for no "
            f"value, pass {' '.join(missing_flag(name, token) for token in tokens)}."
        )
    if others := [column.attribute.name for column, _ in found[_MOST_NOTES:]]:
        yield (
            f"{table.origin.path}: such codes are also in {listing(others)}. --missing with a "
            "number alone applies to every column."
        )


def _far_codes(values: Floats) -> list[float]:
    """Return the codes at either end of a column that stand apart from its other values."""
    low, high = (number_label(end.reduce(values)) for end in (np.fmin, np.fmax))
    if not _LOW_CODE.fullmatch(low) and not _HIGH_CODE.fullmatch(high):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    start, stop = 0, len(distinct)
    while start < stop and _LOW_CODE.fullmatch(number_label(distinct[start])):
        start += 1
    # Codes come in families, such as 97 to 99 or 888 and 999. The family may end at any of them.
    while stop > start and _HIGH_CODE.fullmatch(number_label(distinct[stop - 1])):
        stop -= 1
        if stop - start > 1 and counts[start:stop].sum() >= _ROWS_TO_JUDGE_BY:
            span, gap = distinct[stop - 1] - distinct[start], distinct[stop] - distinct[stop - 1]
            is_recurrent = distinct[stop] > 9 and counts[stop] > 1
            if gap >= max(3, span / 2 if is_recurrent else span):
                return [float(code) for code in distinct[stop:]]
    if start and stop - start > 1 and counts[start:stop].sum() >= _ROWS_TO_JUDGE_BY:
        code, least, most = distinct[start - 1], distinct[start], distinct[stop - 1]
        # Where all else is positive, a negative code need not be as far off.
        share = 1 if least < 0 else 0 if code <= -7 else 0.1
        if least - code >= max(3, share * (most - least)):
            return [float(code) for code in distinct[:start]]
    return []


def _looks_like_codes(column: Column) -> bool:
    if column.attribute.labels is not None or column.has_fraction():
        return False
    if len(distinct_values(column.values[:50])) > _FEW_CODES + 1:
        return False
    values = column.values[~column.missing]
    distinct = distinct_values(values)
    return 1 < len(distinct) <= min(_FEW_CODES, len(values) / 2) and not (distinct % 1).any()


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
