"""TRAIN as a table or as a saved model, and a second file read to agree with it."""

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._errors import DataError, OptionError
from pyncc2._io.read import read_file
from pyncc2._jobs.model import Fitted
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Settings
from pyncc2._store import model_file
from pyncc2._table.labels import Matcher
from pyncc2._table.roles import Request, find_columns
from pyncc2._table.table import Schema, Table
from pyncc2._words import show


def read_pair(inputs: Inputs, *, with_class: bool) -> tuple[Table | Fitted, Table, Settings]:
    """Read TRAIN, the rows to classify, and the declarations."""
    settings = shared.settings(inputs.options)
    first, second = inputs.files
    reading = inputs.reading
    training: Table | Fitted
    if model_file.is_model(first):
        training = model_file.load(first)
        reading = reading_for(training.schema, reading)
        settings = with_declarations(inputs, training, settings)
    else:
        training = read_file(first, Request(reading, ignore_must_exist=False))
        settings = settings._replace(declarations=inputs.declarations(training.schema))
    testing = read_file(second, Request(reading, training.schema, with_class, keep_cells=True))
    assert testing.cells is not None
    names = dict.fromkeys([*training.schema.origin.left_out, *testing.cells.names])
    find_columns(str(first), list(names), reading.ignore, "--ignore")
    return training, testing, settings


def with_declarations(inputs: Inputs, fitted: Fitted, settings: Settings) -> Settings:
    """Let --nonmar override a model's declarations. A NonMar.txt may only agree with them."""
    declarations = inputs.declarations(fitted.schema)
    if declarations is None or inputs.options.nonmar is not None:
        return settings._replace(declarations=declarations)
    if not declarations.says_the_same(fitted.declarations):
        raise DataError(
            f"{declarations.source}: this differs from the declarations stored in "
            f"{fitted.schema.origin.path}. Pass it with --nonmar to override them, or move it away."
        )
    return settings


def reading_for(schema: Schema, given: ReadOptions) -> ReadOptions:
    """Add the options given to those that a model stores. Its columns can't be changed."""
    stored = schema.origin.options
    features = Matcher(schema.names)
    numeric = Matcher([feature.name for feature in schema.features if feature.labels is None])
    changes = [f"--ignore {show(n)}" for n in given.ignore if features.find(n) is not None]
    changes += [f"--nominal {show(n)}" for n in given.nominal if numeric.find(n) is not None]
    changes += ["--exact-labels"] * (given.exact_labels and not stored.exact_labels)
    if (
        given.class_name is not None
        and Matcher([schema.target.name]).find(given.class_name) is None
    ):
        changes.append(f"--class {show(given.class_name)}")
    if changes:
        raise OptionError(
            f"{changes[0]} needs the training rows, which a model doesn't hold. Give the training "
            "file instead, or fit again."
        )
    return given._replace(
        nominal=stored.nominal + given.nominal,
        missing=tuple(dict.fromkeys(stored.missing + given.missing)),
        not_missing=tuple(dict.fromkeys(stored.not_missing + given.not_missing)),
        exact_labels=stored.exact_labels,
        decimal=given.decimal or stored.decimal,
        encoding=given.encoding or stored.encoding,
        id=given.id or stored.id,
        group=given.group or stored.group,
    )
