"""``calculator`` as a function, and its result."""

from pyncc2._api.docstrings import public
from pyncc2._api.inputs import (
    Arguments,
    ByClass,
    File,
    Label,
    Model,
    NameList,
    RowSource,
    unwrapped,
)
from pyncc2._commands.calculator.form import Form, form_of
from pyncc2._commands.calculator.page import as_json, calculator_page
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2._reports import json_output


class Calculator:
    """A model's calculator.

    ``classifier`` is the name of the one on the page, ``fields`` names the features that it asks
    for, and ``notices`` has what the command would say.
    """

    def __init__(self, _form: Form, /) -> None:
        self._form, self.notices, self.classifier = _form, _form.notices, _form.learner.name
        self.fields = tuple(field.name for field in _form.fields)

    def to_html(self) -> str:
        """Return the page that the command writes. Save it as UTF-8.

        Returns
        -------
        str

        Examples
        --------
        >>> import pyncc2
        >>> "Which measurement" in pyncc2.calculator("train.arff").to_html()
        True
        """
        return calculator_page(self._form)

    def to_json(self) -> str:
        """Return the text that the command prints with ``--json``, less the name of the page.

        Returns
        -------
        str

        Examples
        --------
        >>> import json, pyncc2
        >>> json.loads(pyncc2.calculator("train.arff").to_json())["threshold"]
        0.5
        """
        return json_output.text(as_json(self._form))


@public
def calculator(
    training: RowSource | Model,
    *,
    classifiers: NameList = (),
    select_features: bool = False,
    gap_as_value: NameList = (),
    gamma: float | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    cost: ByClass | None = None,
    prevalence: ByClass | None = None,
    non_mar_training: NameList | bool | None = None,
    non_mar_testing: NameList | bool | None = None,
    non_mar_file: File | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
) -> Calculator:
    """Put the leading classifier on a page with a form, as ``pyncc2 calculator`` does.

    ``classifiers`` may name one of ``"nbc"``, ``"evidence"`` and ``"logistic"``.

    Parameters
    ----------
    training : Table, Model, path or frame
        The training rows, or a model. Options override those that a model stores.
    {options}

    Returns
    -------
    Calculator
        Its ``to_html`` gives the page.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.calculator("labor/labor.arff", positive="bad", threshold=0.25).classifier
    'evidence'
    """
    return Calculator(form_of(*Arguments(locals()).table_or_model(unwrapped(training))))
