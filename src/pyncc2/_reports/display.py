"""How columns, values and classes are shown to readers, given a codebook.

Results, JSON and options keep the table's own names. A report asks a ``Display`` for the words
that stand for them. Without a codebook it gets the same names back.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from pyncc2._data.table.spelling import NameMatcher, parse_number, places_among
from pyncc2._data.table.table import Schema
from pyncc2._words import CodebookText, gap_name


class Display:
    """The words for one schema. It looks through all the columns once, so keep it for a loop."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._origin = schema, schema.origin
        self._meanings: dict[str, dict[str, str]] = {}
        self.has_a_codebook = schema.origin.options.codebook is not None

    def name(self, column: str) -> str:
        """Return a column's label, or else its name. No two columns get the same."""
        return self._names.get(column, column)

    def unit(self, column: str) -> str:
        """Return the codebook's unit, or else that of the cells. It says nothing of the scale.

        Cells such as 18% are always shown in per cent, so their unit must say so.
        """
        given, of_cells = self._origin.entry(column).unit, self._origin.unit_of(column)
        return given if given and (of_cells != "%" or "%" in given) else of_cells

    def heading(self, column: str, *, with_unit_of_cells: bool = False) -> str:
        """Return the name with the codebook's unit, to stand over bare values."""
        name, unit = self.name(column), self.unit(column)
        has_unit = unit if with_unit_of_cells else self._origin.entry(column).unit
        return CodebookText(f"{name} ({unit})") if has_unit else name

    def labels(self, column: str, labels: Sequence[str] | None = None) -> list[str]:
        """Return the meanings of a column's labels, or of others that were made of its cells."""
        if labels is None:
            return [self.label(column, label) for label in self._labels[column] or ()]
        meanings = self._matched(column, labels)
        return [meanings.get(label, label) for label in labels]

    def label(self, column: str, label: str) -> str:
        """Return what a label stands for. Any other text, such as a range, comes back as it is."""
        if column not in self._meanings:
            self._meanings[column] = self._matched(column, self._labels[column] or ())
        return self._meanings[column].get(label, label)

    def value(self, column: str, text: str) -> str:
        """Write a label, a number or a range for a sentence, with its meaning and its unit."""
        entry, is_nominal = self._origin.entry(column), self._labels[column] is not None
        if is_nominal and (meaning := self.label(column, text)) != text:
            return meaning
        # A gap has no unit, and a number in per cent has its sign already.
        shown = f"{text} {entry.unit}" if entry.unit and text[-1:].isdigit() else text
        if not is_nominal and (number := _number(text)) is not None:
            for code, meaning in self.codes(column).items():
                if _number(code) == number:
                    return f"{shown} [{meaning}]"
        return shown

    def codes(self, column: str) -> dict[str, str]:
        """Return the codebook's meanings, by the column's own labels if it has such.

        Of other columns' codes, those for no value are left out, since no row may hold them.
        """
        entry = self._origin.entry(column)
        if entry.values and (labels := self._labels.get(column)):
            pairs = zip(labels, self.labels(column), strict=True)
            return {label: meaning for label, meaning in pairs if meaning != label}
        missing = NameMatcher(entry.missing)
        return {code: meaning for code, meaning in entry.values.items() if code not in missing}

    def key(self, column: str) -> str:
        """List a column's codes with their meanings, or return "" if it has none."""
        return "; ".join(f"{code} = {meaning}" for code, meaning in self.codes(column).items())

    def keys_of_numbers(self, columns: Iterable[str]) -> list[str]:
        """Say what the codes stand for in those of some columns that are shown as numbers."""
        keys = ((column, self.key(column)) for column in columns if self._labels[column] is None)
        return [f"{self.name(column)}: {key}." for column, key in keys if key]

    @property
    def predicted(self) -> str:
        """The class's label, which says what is predicted, or "" if it has none."""
        return self._origin.entry(self._schema.target.name).label

    @property
    def target(self) -> str:
        """The class's label, or else its name."""
        return self.name(self._schema.target.name)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """What the classes stand for, in order."""
        return tuple(self.labels(self._schema.target.name, self._schema.classes))

    def of_class(self, label: str | None) -> str:
        """Return what a class stands for, or "" for no class."""
        return "" if label is None else self._classes[label]

    @cached_property
    def _classes(self) -> dict[str, str]:
        return dict(zip(self._schema.classes, self.classes, strict=True))

    @cached_property
    def _names(self) -> dict[str, str]:
        codebook = self._origin.options.codebook
        entries = codebook.entries if codebook else {}
        # A label that ends with its unit loses that, since the unit is added where it is needed.
        labels = {name: e.label.removesuffix(f" ({e.unit})") for name, e in entries.items()}
        return _told_apart(labels)

    @cached_property
    def _labels(self) -> dict[str, tuple[str, ...] | None]:
        return {name: labels for name, labels, _ in (*self._schema.features, self._schema.target)}

    def _matched(self, column: str, labels: Sequence[str]) -> dict[str, str]:
        """Give each label the meaning of the code that names it, under any of its spellings."""
        if not labels or not (values := self._origin.entry(column).values):
            return {}
        spelt = map(NameMatcher(labels).find, values)
        found = dict(zip(spelt, values.values(), strict=True))
        synonyms = places_among(labels, list(values), self._origin.codes.get(column))
        decoded = places_among(labels, list(values.values()))
        for place, named, meaning in zip(synonyms, decoded, values.values(), strict=True):
            # Where the cells say "no" already, 1=no must not be taken as a meaning of "yes".
            if named in (None, place):
                found.setdefault(place, meaning)
        meanings = {label: found.get(place, "") for place, label in enumerate(labels)}
        return _told_apart(meanings | {gap_name(labels): ""})


def _told_apart(wanted: Mapping[str, str]) -> dict[str, str]:
    """Return the text wanted for each name, if any. Where two would agree, the name follows it.

    >>> _told_apart({"a": "Pulse", "b": "Pulse", "c": "d", "d": "", "e": "Age"})
    {'a': 'Pulse [a]', 'b': 'Pulse [b]', 'c': 'd [c]', 'e': 'Age'}
    """
    texts = {name: text for name, text in wanted.items() if text not in ("", name)}
    while True:
        uses = Counter(texts.get(name, name) for name in wanted)
        if not (clashing := [name for name, text in texts.items() if uses[text] > 1]):
            return {name: CodebookText(text) for name, text in texts.items()}
        texts |= {name: f"{texts[name]} [{name}]" for name in clashing}


def _number(text: str) -> float | None:
    """Read a code or a value. Those of a column of % cells are both in per cent."""
    return parse_number(text.replace(",", ".").removesuffix("%"))
