"""Where a command's files go. All of them are checked before the work starts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pyncc2._cli import console
from pyncc2._cli.inputs import Inputs
from pyncc2._data.formats import files
from pyncc2._errors import DataError
from pyncc2._reports.blocks import Block, Report
from pyncc2._reports.html import page_of, require_libraries
from pyncc2._reports.plain_text import summary_of, text_of

if TYPE_CHECKING:
    from pyncc2._data.formats.spool import Spool


class Outputs:
    """The files of one run."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._options = inputs, inputs.options
        out = getattr(self._options, "out", None)
        self.folder = inputs.folder if out is None else Path(out)
        self._elsewhere = "choose another folder with --out"
        if "out" not in self._options or getattr(self._options, "output", None):
            self._elsewhere = "name another file with -o"
        self._written: dict[Path, str] = {}
        self._siblings: list[Path] = []

    def reserve(self, path: Path, *, precious: bool = False) -> Path:
        """Check that a file can be written. A ``precious`` one is replaced only with --force."""
        with files.writing(path, self._elsewhere):
            if self._is_read(path):
                raise DataError(
                    f"{path}: this run reads that file. Rename it, or {self._elsewhere}."
                )
            files.check_target(path, self._elsewhere)
            if precious and path.exists() and not self._options.force:
                raise DataError(f"{path}: that file exists. Pass --force to replace it.")
        files.prepare_folder(path, self._elsewhere)
        return path

    def reserve_report(self, stem: str) -> tuple[Path, Path | None]:
        """Reserve the text report, and its page if --html asks for one."""
        command = self._options.command
        name = stem if command in ("test", "predict") else f"{command.upper()}_{stem}"
        if self._options.html:
            # Jupyter passes its own backend on to shell commands, where it may not be installed.
            os.environ["MPLBACKEND"] = "agg"
            require_libraries()
        text = self.reserve(self.folder / f"Results_{name}.txt")
        page = text.with_suffix(".html")
        self.beside(page, self.folder / f"Predictions_{name}.csv")
        self.beside(self.folder / f"Predictions-Testing-{name}.csv")
        return text, self.reserve(page) if self._options.html else None

    def beside(self, *paths: Path) -> None:
        """Name files that go with this run's. One that is left from an earlier run gets a note."""
        self._siblings += paths

    def locked(self, path: Path) -> AbstractContextManager[None]:
        """Keep other runs from writing a file."""
        return files.locked(path, self._elsewhere)

    def write(
        self,
        contents: Mapping[Path, files.FileContent],
        additions: Mapping[Path, files.Addition] = MappingProxyType({}),
    ) -> None:
        """Replace some files and add to others: all of them whole, or none at all."""
        for paths, verb in ((contents, "Replaced"), (additions, "Added to")):
            for path in paths:
                self._written.setdefault(path, verb if path.exists() else "Wrote")
        shown = {path: _with_progress(path, content) for path, content in contents.items()}
        with console.progress(doing="writing"):
            files.write_all(shown, additions, elsewhere=self._elsewhere)

    def spool(self) -> "Spool[Any]":
        """Return room, beside the results, for what may be too much for memory."""
        from pyncc2._data.formats.spool import Spool

        return Spool(self.folder, self._elsewhere, console.step)

    def report(self, paths: tuple[Path, Path | None], report: Report) -> None:
        """Write a report to the ``paths`` of ``reserve_report``, and print its summary."""
        text, page = paths
        contents: dict[Path, files.FileContent] = {text: text_of(report)}
        if page:
            contents[page] = page_of(report)
        self.write(contents)
        self.print(report.notices, self.to_print(report))

    def to_print(self, report: Report) -> Iterable[str]:
        """Return the lines of a report's summary, or with --json the parts of the JSON text."""
        return report.json() if self._options.json else summary_of(report.blocks())

    def finish(
        self, notices: Iterable[str], blocks: Iterable[Block], document: dict[str, Any]
    ) -> None:
        """Print the summary or the JSON of a command that writes no report."""
        from pyncc2._reports import json_output

        printed = [json_output.text(document)] if self._options.json else summary_of(blocks)
        self.print(notices, printed)

    def print(self, notices: Iterable[str], printed: Iterable[str]) -> None:
        """Print the notices, then the summary or the JSON, and then the files written."""
        console.notices([*notices, *self._left_over()])
        written = [f"{verb} {path}" for path, verb in self._written.items()]
        if self._options.json:
            console.remark(written)
            console.pour(printed)
        else:
            console.say([*printed, "", *written])

    def _left_over(self) -> list[str]:
        return [
            f"{path} is from an earlier run, and may not agree with this one. Delete it, or run "
            "again with the option that writes it."
            for path in self._siblings
            if os.path.isfile(path)  # noqa: PTH113 - Path's raises for a name that is too long
            and path not in self._written
            and not self._is_read(path)
        ]

    def _is_read(self, path: Path) -> bool:
        return path.exists() and any(
            r.exists() and path.samefile(r) for r in self._inputs.paths_read
        )


def _with_progress(path: Path, content: files.FileContent) -> Iterator[bytes]:
    with console.progress(doing=f"writing {path.name}"):
        yield from files.encoded(content)
