"""An evidence model as lists, numbers and dictionaries, and the checked way back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._models.evidence.cells import Cells
from pyncc2._models.evidence.model import EvidenceModel, Term

_LARGEST = 1e15
"""Far above any count or log score, and low enough that no sum of them overflows."""


def to_plain(model: EvidenceModel) -> dict[str, Any]:
    """Return the model in a form that JSON holds exactly."""
    return {
        "class_rows": model.class_rows.tolist(),
        "bias": model.bias.tolist(),
        "features": [
            {
                "edges": None if cells.edges is None else cells.edges.tolist(),
                "gap_cell": cells.gap_cell,
                "rows": rows.tolist(),
                **({"grain": cells.grain} if cells.grain else {}),
            }
            for cells, rows in zip(model.cells, model.cell_rows, strict=True)
        ],
        "terms": [
            {
                "features": list(term.features),
                "step": term.step,
                "importance": term.importance,
                "table": term.table.tolist(),
            }
            for term in model.terms
        ],
    }


def from_plain(plain: object, sizes: Sequence[int | None], n_classes: int) -> EvidenceModel:
    """Return the model of ``to_plain``, for features of these ``Sample.sizes``.

    Raises a ValueError that names the key at fault.
    """
    features, terms = _list(plain, "features", ""), _list(plain, "terms", "")
    if len(features) != len(sizes):
        raise ValueError(f"features must have {len(sizes)} entries, and has {len(features)}")
    if len(terms) < len(sizes):
        raise ValueError(f"terms must have {len(sizes)} entries or more, and has {len(terms)}")
    cells = tuple(_cells(features[j], size, f"features[{j}].") for j, size in enumerate(sizes))
    cell_rows = [
        _counts(feature, "rows", cells[j].size, f"features[{j}].")
        for j, feature in enumerate(features)
    ]
    return EvidenceModel(
        cells=cells,
        cell_rows=tuple(cell_rows),
        class_rows=_counts(plain, "class_rows", n_classes, ""),
        bias=_numbers(plain, "bias", (n_classes,), ""),
        terms=tuple(_term(term, place, cells, n_classes) for place, term in enumerate(terms)),
    )


def _cells(plain: object, size: int | None, where: str) -> Cells:
    gap_cell = _value(plain, "gap_cell", where)
    if not isinstance(gap_cell, bool):
        raise ValueError(f"{where}gap_cell must be true or false")
    if size is not None:
        if _value(plain, "edges", where) is not None:
            raise ValueError(f"{where}edges must be null: the feature is nominal")
        return Cells(max(size, 1) + gap_cell, None, gap_cell)
    count = len(_list(plain, "edges", where))
    edges = _numbers(plain, "edges", (count,), where, largest=np.inf)
    if (edges[1:] < edges[:-1]).any():
        raise ValueError(f"{where}edges must be in rising order")
    assert isinstance(plain, dict)
    grain = float(_numbers(plain, "grain", (), where)) if "grain" in plain else None
    return Cells(count + 1 + gap_cell, edges, gap_cell, grain)


def _term(plain: object, place: int, cells: Sequence[Cells], n_classes: int) -> Term:
    where = f"terms[{place}]."
    features, step = _list(plain, "features", where), _value(plain, "step", where)
    known = all(type(j) is int and 0 <= j < len(cells) for j in features)
    if not known or features != sorted(set(features)):
        raise ValueError(f"{where}features must be places of features, in rising order")
    if type(step) is not int or not 1 <= step < _LARGEST:
        raise ValueError(f"{where}step must be a whole number from 1")
    if place < len(cells) and (features != [place] or step != 1):
        raise ValueError(f"{where}features must be [{place}], with a step of 1")
    if place >= len(cells) and len(features) < 2:
        raise ValueError(f"{where}features must name two features or more")
    shape = (*(cells[j].merged(step).size for j in features), n_classes)
    importance = float(_numbers(plain, "importance", (), where))
    return Term(tuple(features), _numbers(plain, "table", shape, where), importance, step)


def _value(plain: object, key: str, where: str) -> Any:
    if not isinstance(plain, dict) or key not in plain:
        raise ValueError(f"{where}{key} is missing")
    return plain[key]


def _list(plain: object, key: str, where: str) -> list[Any]:
    value = _value(plain, key, where)
    if not isinstance(value, list):
        raise ValueError(f"{where}{key} must be a list")
    return value


def _counts(plain: object, key: str, size: int, where: str) -> Ints:
    counts = _numbers(plain, key, (size,), where)
    if (counts < 0).any() or (counts % 1).any():
        raise ValueError(f"{where}{key} must hold counts")
    return counts.astype(np.intp)


def _numbers(
    plain: object, key: str, shape: tuple[int, ...], where: str, largest: float = _LARGEST
) -> Floats:
    value = _value(plain, key, where)
    wanted = f"{' by '.join(map(str, shape))} finite numbers" if shape else "a finite number"
    fault = ValueError(f"{where}{key} must be {wanted}")
    try:
        array = np.array(value)
    except ValueError:  # lists of unequal lengths
        raise fault from None
    if array.shape != shape or array.dtype.kind not in "if" or not (abs(array) < largest).all():
        raise fault
    return array.astype(np.float64)
