"""Where a command's files go. All of them are checked before the work starts."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pyncc2._cli import console
from pyncc2._cli.inputs import Inputs
from pyncc2._errors import DataError
from pyncc2._io import files
from pyncc2._reports import json_output
from pyncc2._reports.html import require_libraries


class Outputs:
    """The files of one run."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._options = inputs, inputs.options
        out = getattr(self._options, "out", None)
        self.folder = inputs.folder if out is None else Path(out)
        self._written: list[str] = []

    def reserve(self, path: Path, *, precious: bool = False) -> Path:
        """Check that a file can be written. A ``precious`` one is replaced only with --force."""
        with files.writing(path):
            if path.exists() and any(r.exists() and path.samefile(r) for r in self._inputs.read):
                raise DataError(
                    f"{path}: this run reads that file. Write to another name or folder."
                )
            if path.is_dir():
                raise DataError(f"{path}: a folder has that name. Rename it, or write elsewhere.")
            if precious and path.exists() and not self._options.force:
                raise DataError(f"{path}: that file exists. Pass --force to replace it.")
        with files.writing(path.parent):
            if not path.parent.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            probe = files.draft_path(path.parent)
            probe.touch()
            probe.unlink()
        return path

    def reserve_report(self, stem: str) -> tuple[Path, Path | None]:
        """Reserve the text report, and its page if --html asks for one."""
        command = self._options.command
        prefix = "Results" if command in ("test", "predict") else f"Results_{command.upper()}"
        if self._options.html:
            require_libraries()
        text = self.reserve(self.folder / f"{prefix}_{stem}.txt")
        return text, self.reserve(text.with_suffix(".html")) if self._options.html else None

    def write(self, texts: Mapping[Path, str]) -> None:
        """Replace files, each whole or not at all."""
        self._written += [f"{'Replaced' if path.exists() else 'Wrote'} {path}" for path in texts]
        files.replace_all(texts)

    def append(self, path: Path, text: str, header: str = "") -> None:
        """Add to one of JNCC2's files."""
        self._written.append(f"{'Added to' if path.exists() else 'Wrote'} {path}")
        files.append(path, text, header)

    def finish(
        self,
        notices: Iterable[str],
        summary: Callable[[], list[str]],
        as_json: Callable[[], dict[str, Any]],
    ) -> None:
        """Print the notices, then the summary or the JSON, and the files written."""
        console.notices(notices)
        if self._options.json:
            console.remark(self._written)
            console.say([json_output.text(as_json()).rstrip()])
        else:
            console.say([*summary(), "", *self._written])
