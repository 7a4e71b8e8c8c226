"""Finding and reading a command's files."""

from argparse import Namespace
from pathlib import Path

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._io import nonmar
from pyncc2._io.read import read_file
from pyncc2._options.settings import Declarations
from pyncc2._table.read_options import refuse_idle, with_idle_options_settled
from pyncc2._table.roles import Request
from pyncc2._table.table import Schema, TypedTable


class Inputs:
    """The working directory, and a record of the files read, which must not be written."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.reading = shared.reading(options)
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
        self.read = list(self.files)
        self._idle: list[tuple[Flag, ...]] = []
        self._named = None
        if (name := getattr(options, "nonmar", None)) is not None:
            # A name that the shell completed is relative to where the user stands.
            only_here = Path(name).exists() and not self.path(name).exists()
            self._named = Path(name) if only_here else self.path(name)
            self.read.append(self._named)

    def path(self, name: str) -> Path:
        """Return where a file name points."""
        return self._base / name

    def table(self, path: Path, *, keep_cells: bool = False) -> TypedTable:
        """Read a file of training rows."""
        table = self.rows(path, Request(self.reading, keep_cells=keep_cells))
        self._idle.append(table.idle)
        if self.options.command == "fit":  # the model keeps the options for later files
            return with_idle_options_settled(table)
        if len(self._idle) == len(self.files):
            refuse_idle(str(path), self.reading, self._idle)
        return table

    def rows(self, path: Path, request: Request) -> TypedTable:
        """Read a whole file, and show how far that has come."""
        with console.progress(doing=f"reading {path.name}") as progress:
            is_bare = vars(self.options).get("threshold") and not self.options.positive
            request = request._replace(progress=progress, has_bare_threshold=bool(is_bare))
            return read_file(path, request)

    def declarations(self, schema: Schema, folder: Path | None = None) -> Declarations | None:
        """Read the file of --nonmar, or else the NonMar.txt of a folder, by default DIR."""
        path = self._named or nonmar.find_file(folder or self.folder)
        if path is None:
            return None
        self.read.append(path)
        return nonmar.read_declarations(path, schema, self.reading.encoding)
