"""``codebook`` as a function, and the draft that it gives."""

from collections.abc import Iterable, Mapping

from pyncc2._api.docstrings import public
from pyncc2._api.inputs import File, Frame, save_text
from pyncc2._commands.codebook import Draft, draft_of
from pyncc2._commands.loader import reading_of
from pyncc2._data.formats.codebook_file import as_csv
from pyncc2._words import plural


class Codebook:
    """A codebook for you to fill in. ``codebook`` makes one, and ``read_table`` takes its file."""

    def __init__(self, _draft: Draft, /) -> None:
        self._draft = _draft

    @property
    def roles(self) -> dict[str, str | None]:
        """Each column's role, or None where there is a question."""
        return self._draft.roles

    @property
    def questions(self) -> dict[str, str]:
        """By column, what the checks would ask."""
        return self._draft.questions

    @property
    def notices(self) -> tuple[str, ...]:
        """What the command line would have printed as notes."""
        return self._draft.notices

    def save(self, path: File, *, force: bool = False) -> None:
        """Write the codebook as CSV, whole or not at all.

        Parameters
        ----------
        path : str or path
        force : bool, default False
            Replace a file that exists.

        Examples
        --------
        >>> import pyncc2
        >>> pyncc2.codebook("train.arff").save("columns.csv")
        >>> pyncc2.read_table("train.arff", codebook="columns.csv").classes
        ('bad', 'good')
        """
        save_text(path, as_csv(self._draft.lines), force=force)

    def __repr__(self) -> str:
        columns, questions = len(self._draft.lines), len(self.questions)
        shape = f"{plural(columns, 'column')}, {questions:,} with a question"
        return f"<pyncc2.Codebook of {self._draft.path}: {shape}>"


@public
def codebook(
    path: File | Frame,
    *,
    class_name: str | None = None,
    ignore: Iterable[str] = (),
    only: Iterable[str] = (),
    where: Iterable[str] = (),
    nominal: Iterable[str] = (),
    missing: Iterable[str | float] | Mapping[str, object] | None = (),
    not_missing: Iterable[str] = (),
    exact_labels: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    id: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    same_unit: Iterable[str] = (),
    keep: Iterable[str] = (),
    as_is: bool = False,
) -> Codebook:
    """Draft a codebook, as ``pyncc2 codebook`` does. It raises no question about a column.

    Parameters
    ----------
    path : str, path or frame
        Whatever ``read_table`` takes.
    {options}

    Returns
    -------
    Codebook

    Examples
    --------
    >>> import pyncc2
    >>> draft = pyncc2.codebook("clinic.xlsx", sheet="Visits")
    >>> draft.roles["patient"], list(draft.questions)
    ('group', ['crp'])
    """
    return Codebook(draft_of(path, reading_of(locals())))
