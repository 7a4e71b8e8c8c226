"""TRAIN as a table or as a saved model, and a second file read to agree with it."""

from collections.abc import Iterator

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._errors import DataError, Flag
from pyncc2._io.read import read_blocks
from pyncc2._jobs.intake import Learnt, learn
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.parallel import Progress
from pyncc2._options.settings import Settings
from pyncc2._store import model_file
from pyncc2._table.read_options import reading_for, refuse_idle
from pyncc2._table.roles import Request, find_columns
from pyncc2._table.table import TypedTable


class Pair:
    """TRAIN, read with its declarations, and the file of rows to classify."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._reading = inputs, inputs.reading
        settings = shared.settings(inputs.options)
        first, self._second = inputs.files
        self.training: TypedTable | Fitted
        if model_file.is_model(first):
            self.training = model_file.load(first)
            self._reading = reading_for(self.training.schema, self._reading)
            self._settings = with_declarations(inputs, self.training, settings)
        else:
            is_test = inputs.options.command == "test"
            request = Request(self._reading, ignore_must_exist=False, for_figures=is_test)
            self.training = inputs.rows(first, request)
            self._reading = self.training.origin.options  # with the id and group that were found
            declarations = inputs.declarations(self.training.schema)
            self._settings = settings._replace(declarations=declarations)
        if not self._second.exists():  # told now, and not after the learning
            inputs.table(self._second)

    def learn(self) -> Learnt:
        """Learn from TRAIN, or take it as it is stored."""
        with console.progress(doing="learning"):
            return learn(self.training, self._settings)

    def table(self, learnt: Learnt, *, with_class: bool) -> TypedTable:
        """Read the second file whole."""
        table = self._checked(self._inputs.rows(self._second, self._request(learnt, with_class)))
        self._refuse_idle([table.idle])
        return table

    def tables(self, learnt: Learnt, progress: Progress) -> Iterator[TypedTable]:
        """Read the second file in blocks, without its class. ``progress`` counts its bytes."""
        request = self._request(learnt, False)._replace(progress=progress)
        idle: set[tuple[Flag, ...]] = set()
        for table in map(self._checked, read_blocks(self._second, request)):
            idle.add(table.idle)
            yield table
        self._refuse_idle(list(idle))

    def _refuse_idle(self, idle: list[tuple[Flag, ...]]) -> None:
        if isinstance(self.training, TypedTable):
            idle.append(self.training.idle)
        refuse_idle(str(self._second), self._inputs.reading, idle)

    def _request(self, learnt: Learnt, with_class: bool) -> Request:
        return learnt.request(self._reading, with_class=with_class)._replace(keep_cells=True)

    def _checked(self, table: TypedTable) -> TypedTable:
        """Refuse a name in --ignore that neither file has."""
        assert table.cells is not None
        if ignore := self._reading.ignore:
            names = dict.fromkeys([*self.training.schema.origin.left_out, *table.cells.names])
            find_columns(str(self._inputs.files[0]), list(names), ignore, "--ignore")
        return table


def with_declarations(inputs: Inputs, fitted: Fitted, settings: Settings) -> Settings:
    """Let --nonmar override a model's declarations. A NonMar.txt may only agree with them."""
    declarations = inputs.declarations(fitted.schema)
    if declarations is None or inputs.options.nonmar is not None:
        return settings._replace(declarations=declarations)
    if not declarations.says_the_same(fitted.declarations):
        raise DataError(
            f"{declarations.source}: this differs from the declarations stored in "
            f"{fitted.schema.origin.path}. Pass it with ",
            Flag("--nonmar"),
            " to override them, or move it away.",
        )
    return settings
