"""pyncc2 split."""

from argparse import ArgumentParser, Namespace

import numpy as np

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.split_and_blank import split_rows
from pyncc2._data.formats.copying import FileCopier
from pyncc2._reports.blocks import Grid

EXAMPLES = """\
  pyncc2 split vote.arff           writes vote-training.arff and vote-testing.arff
  pyncc2 split patients.csv --test-share 0.3 --without-class"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    text = "the share of each class that goes to the testing file (default 0.5)"
    parser.add_argument("--test-share", metavar="SHARE", type=float, default=0.5, help=text)
    text = "also write the testing rows without their class, as STEM-noclass"
    parser.add_argument("--without-class", action="store_true", help=text)
    shared.add(parser, "--seed", *shared.READING, "--out", "--json", "--force")


def execute(options: Namespace) -> None:
    """Write the parts."""
    inputs = Inputs(options)
    copier = FileCopier(inputs.files[0], inputs.reading)
    table, outputs = copier.table, Outputs(inputs)
    training, testing = split_rows(table, options.test_share, inputs.settings.seed)
    parts = {"training": (training, None), "testing": (testing, None)}
    no_class = {"noclass": (testing, table.schema.target.name)} if options.without_class else {}
    texts = {}
    for part, (rows, without) in {**parts, **no_class}.items():
        path = outputs.folder / copier.name(part)
        texts[outputs.reserve(path, precious=True)] = copier.text(rows, without=without)
    outputs.write(texts)
    outputs.beside(outputs.folder / copier.name("noclass"))

    labels = ["(no class)", *table.schema.classes]
    counts = [
        np.bincount(table.labels[rows] + 1, minlength=len(labels)) for rows in (training, testing)
    ]
    lines = [[label, str(a), str(b)] for label, a, b in zip(labels, *counts, strict=True) if a + b]
    lines.append(["(all)", str(len(training)), str(len(testing))])
    document = {"training": len(training), "testing": len(testing), "files": list(map(str, texts))}
    grid = Grid(["class", "training", "testing"], lines)
    outputs.finish(copier.notices, [grid], document)
