"""Finding and reading a command's files."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from pyncc2._cli import console
from pyncc2._commands.loader import Loader, reading_of
from pyncc2._data.formats import nonmar
from pyncc2._data.table.roles import ReadRequest, reading_for
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.classifiers.registry import learners_of
from pyncc2._options.settings import NonMarFeatures, ReadOptions, Settings, settings_of

if TYPE_CHECKING:
    from pyncc2._learning.model import FittedModel


class Inputs(Loader):
    """The command line's loader. It records the files read, since they must not be written."""

    keeps_cells = True

    def __init__(self, options: Namespace) -> None:
        settings = settings_of(vars(options))
        if settings.classifiers:  # refuse a wrong name before any file is read
            learners_of(settings._replace(pooled=False))
        self.options = options
        self._base = Path(options.folder or "")
        if self._base.is_file():
            raise OptionError(
                f"too many files: {self._base} would be DIR, but is no folder. An option takes one "
                "value, so repeat it for more."
            )
        if not self._base.is_dir():
            raise DataError(f"{self._base}: no such folder. Check the working directory's name.")
        self.files = [self.path(name) for name in options.files]
        self.folder = self._base if options.folder else self.files[0].parent
        self.paths_read = list(self.files)
        self._nonmar, codebook = map(self._named_by, ("nonmar", "codebook"))
        reading = reading_of(vars(options) | {"codebook": codebook})
        super().__init__(reading, settings, len(options.files))

    def _named_by(self, option: str) -> Path | None:
        """Return the file that an option names, if it is given, and record it as read."""
        if (name := getattr(self.options, option, None)) is None:
            return None
        # A name that the shell completed is relative to where the user stands.
        only_here = Path(name).exists() and not self.path(name).exists()
        self.paths_read.append(Path(name) if only_here else self.path(name))
        return self.paths_read[-1]

    def path(self, name: str) -> Path:
        """Return where a file name points."""
        return self._base / name

    def first(self) -> "Path | FittedModel":
        """Return the first file as a source: a saved model, or else the path of a table."""
        from pyncc2._learning import model_file

        path = self.files[0]
        return model_file.load(path) if model_file.is_model(path) else path

    def first_of_two(self, *, for_figures: bool) -> tuple["TypedTable | FittedModel", Settings]:
        """Read TRAIN. If the second file isn't there, say so now and not after the learning."""
        training = self.training(self.first(), for_figures=for_figures)
        if not self.files[1].exists():
            self.read(self.files[1], ReadRequest())
        return training

    def read(self, source: Path, request: ReadRequest) -> TypedTable:
        """Read a whole file, and show how far that has come."""
        with console.progress(doing=f"reading {source.name}") as progress:
            return super().read(source, request._replace(progress=progress))

    def reading_of_new_rows(self, training: "TypedTable | FittedModel") -> ReadOptions:
        """Return a table's own options, with the id and group that were found, or a model's."""
        if isinstance(training, TypedTable):
            return training.origin.options
        return reading_for(training.schema, self.reading)

    def declarations(self, training: "TypedTable | FittedModel") -> NonMarFeatures | None:
        """Read the file of --nonmar, or else NonMar.txt, which may only agree with a model."""
        path = self._nonmar or nonmar.find_file(self._folder_of(training.schema))
        if path is None:
            return None
        self.paths_read.append(path)
        declarations = nonmar.read_declarations(path, training.schema, self.reading.encoding)
        if isinstance(training, TypedTable) or self._nonmar:
            return declarations
        if not declarations.says_the_same(training.declarations):
            raise DataError(
                f"{declarations.source}: this differs from the declarations stored in "
                f"{training.schema.origin.path}. Pass it with ",
                Flag("--nonmar"),
                " to override them, or move it away.",
            )
        return None

    def _folder_of(self, schema: Schema) -> Path:
        """Return where NonMar.txt is looked for. Each of compare's files may have its own."""
        if self.options.command == "compare" and len(self.files) > 1:
            own = Path(schema.origin.path).parent
            if not self.options.folder or nonmar.find_file(own):
                return own
        return self.folder
