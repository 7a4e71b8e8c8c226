import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from pyncc2._cli.main import main

# Before NumPy loads: on small tables, numerical libraries' threads only wait for each other.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

EXAMPLES = Path(__file__).parent.parent / "examples"
SHIPPED = (  # and not what following the tutorials leaves there
    "labor/labor.arff",
    "labor-nonmar/labor.arff",
    "labor-nonmar/NonMar.txt",
    "clinic.xlsx",
    "clinic-codebook.csv",
    "new-visits.csv",
    "noclass.arff",
    "synthetic_study.py",
    "test.arff",
    "train.arff",
)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A copy of the examples, as the current folder."""
    for name in SHIPPED:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(EXAMPLES / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def write(here):
    def write(name, content):
        (here / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Path(name)

    return write


class CommandLine:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line, *more, status=0):
        try:
            found = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            found = stop.code
        outcome = Outcome(found, *self._capsys.readouterr())
        assert found == status, outcome.err
        return outcome

    def json(self, line, *more):
        return json.loads(self(line, *more, "--json").out)

    def refusal(self, line, *more, status=1):
        """Return the message, which must be the run's one line of output."""
        outcome = self(line, *more, status=status)
        assert (outcome.out, outcome.err.count("\n")) == ("", 1)
        return outcome.err


@pytest.fixture
def cli(here, capsys):
    return CommandLine(capsys)
