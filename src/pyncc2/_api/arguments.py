"""From a public function's arguments to a job's."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pyncc2._api.handles import File, Frame, Model, Table
from pyncc2._errors import OptionError
from pyncc2._io.nonmar import read_declarations, resolve_names
from pyncc2._jobs.loading import Loader
from pyncc2._jobs.model import Fitted
from pyncc2._options.option import checked
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Declarations, settings_of
from pyncc2._table.read_options import reading_for
from pyncc2._table.table import TypedTable

NameList = Iterable[str]
Label = str | float
ByClass = Mapping[Any, float]
RowSource = Table | File | Frame


class Arguments(Loader):
    """The loader of a public function, given all its arguments by name."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__(checked(ReadOptions, given), settings_of(given))
        self._file = given.get("non_mar_file")
        self._stages = {name: given.get(name) for name in ("non_mar_training", "non_mar_testing")}

    def declarations(self, training: TypedTable | Fitted) -> Declarations | None:
        """Read the file that is named, or take the lists of names."""
        schema = training.schema
        if all(names is None for names in self._stages.values()):
            if self._file is None:
                return None
            return read_declarations(Path(self._file), schema, schema.origin.options.encoding)
        if self._file is not None:
            raise OptionError(
                "Give non_mar_file, or non_mar_training and non_mar_testing; not both."
            )
        # A stage that is not mentioned keeps what a model stores.
        stored = training.declarations if isinstance(training, Fitted) else Declarations()
        in_training, in_testing = (
            kept if names is None else resolve_names(names, schema, argument)
            for kept, (argument, names) in zip(stored[:2], self._stages.items(), strict=True)
        )
        return Declarations(in_training, in_testing)

    def reading_of_new_rows(self, training: TypedTable | Fitted) -> ReadOptions:
        """Add the options given to those that ``read_table`` had for the training rows."""
        given, stored = self.reading, training.schema.origin.options
        return reading_for(training.schema, given)._replace(
            sheet=stored.sheet,
            ignore=stored.ignore,
            by=given.by or stored.by,
            score=given.score or stored.score,
        )


def unwrapped(source: RowSource | Model) -> Any:
    """Return a source as the loader takes it."""
    if isinstance(source, Model):
        return source._fitted
    return source._table if isinstance(source, Table) else source
