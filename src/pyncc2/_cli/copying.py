"""Running codebook, split and blank, which write a table for later commands to read."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.codebook import draft_of
from pyncc2._commands.split_and_blank import (
    cells_to_blank,
    rows_meeting,
    split_by_conditions,
    split_rows,
)
from pyncc2._data.formats import codebook_file
from pyncc2._data.formats.copying import FileCopier, check_name
from pyncc2._errors import OptionError
from pyncc2._options.codebook import ROLES
from pyncc2._reports.blocks import Cell, Findings, Grid
from pyncc2._words import listing, show, typed

_MOST_NAMED = 4  # columns of one role on the console


def codebook(options: Namespace) -> None:
    """Write the draft of a table's codebook."""
    inputs = Inputs(options)
    outputs, source = Outputs(inputs), inputs.files[0]
    name = f"{Path(source.name.removesuffix('.gz')).stem}-codebook.csv"
    path = _reserved(inputs, outputs, name)
    draft = draft_of(source, inputs.reading)
    outputs.write({path: codebook_file.as_csv(draft.lines)})

    by_role: dict[str, list[str]] = {role: [] for role in (*ROLES, "")}
    for line in draft.lines:
        by_role[line.entry.role].append(line.name)
    rows: list[list[Cell]] = [
        [role or "(a question)", str(len(names)), listing(names, _MOST_NAMED)]
        for role, names in by_role.items()
        if names
    ]
    steps = []
    if draft.class_name is None:
        steps.append("The last column can't be the class. Run this again with --class and --force.")
    elif inputs.reading.class_name is None:
        steps.append(
            f"The class is taken to be {show(draft.class_name)}. If it is another column, run this "
            "again with --class and --force, because some checks need the class."
        )
    task = "fill in the empty roles" if draft.questions else "check the roles"
    steps.append(
        f"Open the file in a spreadsheet, and {task}. Give the role ignore to any column that is "
        f"not yet known when the prediction is made. Then pass --codebook {typed(str(path))}."
    )
    document = {"roles": draft.roles, "questions": draft.questions, "files": [str(path)]}
    grid = Grid(["role", "columns", "names"], rows, (0, 2))
    outputs.finish(draft.notices, [grid, Findings(steps)], document)


def split(options: Namespace) -> None:
    """Write a table's training and testing files."""
    if options.test_where and options.test_share is not None:
        raise OptionError("--test-where and --test-share both choose the rows. Give one of them.")
    inputs = Inputs(options)
    copier = FileCopier(inputs.files[0], inputs.reading)
    table, outputs, notices = copier.table, Outputs(inputs), list(copier.notices)
    if options.test_where:
        training, testing, more = split_by_conditions(table, copier.builder, options.test_where)
        notices += more
    else:
        share = 0.5 if options.test_share is None else options.test_share
        training, testing = split_rows(table, share, inputs.settings.seed)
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
    outputs.finish(notices, [grid], document)


def blank(options: Namespace) -> None:
    """Write a copy of a table, with some values made missing."""
    if options.share is None and not options.conditions:
        raise OptionError("say what to blank, with --share, --where or both.")
    inputs = Inputs(options)
    copier = FileCopier(inputs.files[0], inputs.reading)
    table, outputs = copier.table, Outputs(inputs)
    share = 1.0 if options.share is None else options.share
    rows = rows_meeting(copier.builder, "--where", options.conditions).meets
    blanks = cells_to_blank(table, options.feature, rows, share, inputs.settings.seed)
    path = _reserved(inputs, outputs, copier.name("blanked"))
    outputs.write({path: copier.text(np.arange(len(table.lines)), blanks=blanks)})

    counts = {name: int(marked.sum()) for name, marked in blanks.items()}
    grid = Grid(["feature", "blanked"], [[name, str(count)] for name, count in counts.items()])
    outputs.finish(copier.notices, [grid], {"blanked": counts, "files": [str(path)]})


def _reserved(inputs: Inputs, outputs: Outputs, name: str) -> Path:
    """Return the text file to write: that of -o, or else one of this name among the results."""
    given = inputs.options.output
    if given is not None and inputs.options.out is not None:
        raise OptionError("-o names the file and --out its folder. Give one or the other.")
    path = inputs.path(given) if given else outputs.folder / name
    check_name(path, Path(name).suffix)
    return outputs.reserve(path, precious=True)
