"""What a table's owner says of each column. docs/codebook.md describes it for users."""

from collections.abc import Mapping
from typing import NamedTuple

ROLES = ("feature", "class", "id", "group", "ignore")
TYPES = ("number", "label")


class Entry(NamedTuple):
    """One line of a codebook. What it leaves open is "", empty or None."""

    role: str = ""
    type: str = ""
    label: str = ""
    unit: str = ""
    values: Mapping[str, str] = {}
    """What each code stands for."""
    missing: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    """The limits of what is possible. For cells such as 18%, they are in per cent."""


class Codebook(NamedTuple):
    """The lines of a codebook, by the name of their column."""

    path: str
    entries: Mapping[str, Entry]
    places: Mapping[str, str] = {}
    """Where each line stands, for messages. A saved model doesn't keep this."""

    def __str__(self) -> str:
        return self.path

    def says_the_same(self, other: "Codebook | None") -> bool:
        """Tell whether two codebooks have the same lines, whatever the letter case of the names."""

        def lines(codebook: Codebook) -> dict[str, Entry]:
            return {name.casefold(): entry for name, entry in codebook.entries.items()}

        return other is not None and lines(self) == lines(other)

    def with_role(self, *roles: str) -> list[str]:
        """Return the columns that have one of these roles."""
        return [name for name, entry in self.entries.items() if entry.role in roles]

    def with_type(self, kind: str) -> list[str]:
        """Return the features that are said to hold numbers, or labels."""
        return [name for name in self.with_role("feature") if self.entries[name].type == kind]

    def as_options(self) -> dict[str, tuple[str, ...]]:
        """Return what it adds to the reading options that can be repeated."""
        pairs = self.entries.items()
        return {
            "ignore": (*self.with_role("ignore"), *self.with_role("id")[1:]),
            "nominal": tuple(self.with_type("label")),
            "missing": tuple(f"{name}={code}" for name, entry in pairs for code in entry.missing),
        }
