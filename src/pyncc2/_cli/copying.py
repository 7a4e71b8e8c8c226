"""Running split and blank, which write copies of a table."""

from argparse import Namespace

import numpy as np

from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.split_and_blank import cells_to_blank, split_rows
from pyncc2._data.formats.copying import FileCopier
from pyncc2._errors import OptionError
from pyncc2._reports.blocks import Grid


def split(options: Namespace) -> None:
    """Write a table's training and testing files."""
    inputs = Inputs(options)
    copier = FileCopier(inputs.files[0], inputs.reading)
    table, outputs = copier.table, Outputs(inputs)
    training, testing = split_rows(table, options.test_share, inputs.settings.seed)
    parts = {"training": training, "testing": testing}
    if options.without_class:
        parts["noclass"] = testing
    texts = {}
    for part, rows in parts.items():
        path = outputs.reserve(outputs.folder / copier.name(part), precious=True)
        without = table.schema.target.name if part == "noclass" else None
        texts[path] = copier.text(rows, without=without)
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


def blank(options: Namespace) -> None:
    """Write a copy of a table, with some values made missing."""
    if options.share is None and not options.where:
        raise OptionError("say what to blank, with --share, --where or both.")
    if options.output is not None and options.out is not None:
        raise OptionError("-o names the file and --out its folder. Give one or the other.")
    inputs = Inputs(options)
    copier = FileCopier(inputs.files[0], inputs.reading)
    table, outputs = copier.table, Outputs(inputs)
    share = 1.0 if options.share is None else options.share
    blanks = cells_to_blank(table, options.feature, options.where, share, inputs.settings.seed)
    path = outputs.folder / copier.name("blanked")
    path = outputs.reserve(inputs.path(options.output) if options.output else path, precious=True)
    copier.check_name(path)
    outputs.write({path: copier.text(np.arange(len(table.lines)), blanks=blanks)})

    counts = {name: int(marked.sum()) for name, marked in blanks.items()}
    grid = Grid(["feature", "blanked"], [[name, str(count)] for name, count in counts.items()])
    outputs.finish(copier.notices, [grid], {"blanked": counts, "files": [str(path)]})
