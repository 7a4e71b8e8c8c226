"""What a column's name suggests: that it names people, other units, or rows."""

import re
from collections.abc import Sequence

_PEOPLE = "patient patientin patienten subject subj participant proband paciente paziente"
_INDIVIDUALS = f"{_PEOPLE} person respondent animal donor"
_UNITS = f"{_INDIVIDUALS} record case household family customer"
_ALSO_KINDS = "subject animal person donor"  # whose values may be topics, species and the like
_SHORT = "pat pt fall"  # alone, PT is a clotting time
_KEYS = "id pid ptid mrn eid subjid usubjid seqn identifier identifiant"
_NUMBERS = "id no n nr nbr num number nummer numero code name #"


def _words(name: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " # "))
    return "".join(c if c.isalnum() or c == "#" else " " for c in spaced).lower().split() or [""]


def _is_named_for(name: str, nouns: str) -> bool:
    """Tell whether a name is one of the nouns, alone or joined to a word such as "id" or "no"."""
    joined, numbers = "".join(_words(name)), _NUMBERS.split()
    rests = {*map(joined.removesuffix, numbers), *map(joined.removeprefix, numbers)} - {joined}
    return joined in nouns.split() or not rests.isdisjoint(f"{nouns} {_SHORT}".split())


def names_people(name: str) -> bool:
    """Tell whether a name says which person a row is about.

    >>> [names_people(name) for name in ("Patient no.", "patnr", "subjectID", "PT", "site_id")]
    [True, True, True, False, False]
    """
    return _is_named_for(name, _PEOPLE)


def names_individuals(name: str, labels: Sequence[str] = ()) -> bool:
    """Tell whether a column surely says whom a row is about, and not its site, family or the like.

    >>> [names_individuals(name) for name in ("ID", "donor no", "site_id", "customer")]
    [True, True, False, False]
    >>> names_individuals("subject", ["S1", "S2"]), names_individuals("subject", ["art", "maths"])
    (True, False)
    """
    if name.lower() in _ALSO_KINDS.split() and not all(re.search("[0-9]", text) for text in labels):
        return False
    return "".join(_words(name)) in _KEYS.split() or _is_named_for(name, _INDIVIDUALS)


def names_units(name: str) -> bool:
    """Tell whether a name says which person, family, site or the like a row belongs to."""
    words = _words(name)
    return words[-1] in _KEYS.split() or words[0] == "id" or _is_named_for(name, _UNITS)


def names_rows(name: str) -> bool:
    """Tell whether a name fits a column that gives each row its own number."""
    words = _words(name)
    is_count = words[-1] in ("nr", "no", "row", "serial") or words in (["index"], ["number"], ["#"])
    return is_count or names_units(name)


def names_a_classification(name: str) -> bool:
    """Tell whether a name fits codes such as C16, which look like serial numbers and are none."""
    return any(re.fullmatch(r"icd\d*|diag.*|dx\d*|drg|atc|ops|cpt", word) for word in _words(name))
