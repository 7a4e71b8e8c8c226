"""pyncc2 blank."""

from argparse import ArgumentParser, Namespace

import numpy as np

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.split_and_blank import cells_to_blank
from pyncc2._data.formats.copying import FileCopier
from pyncc2._errors import OptionError
from pyncc2._reports.blocks import Grid

EXAMPLES = """\
  pyncc2 blank vote.arff --share 0.1           writes vote-blanked.arff
  pyncc2 blank patients.csv --feature weight --where "weight>90" --where sex=f -o shy.csv"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    text = "a column to blank (repeatable; default: every feature)"
    parser.add_argument("--feature", metavar="NAME", action="append", default=[], help=text)
    text = "blank this share of each feature's values, at random (default: all of them)"
    parser.add_argument("--share", type=float, help=text)
    text = "only in rows where NAME=VALUE; also !=, <, <=, >, >= (repeatable: all must hold)"
    parser.add_argument("--where", metavar="CONDITION", action="append", default=[], help=text)
    text = "the file to write (default: STEM-blanked)"
    parser.add_argument("-o", "--output", metavar="FILE", help=text)
    shared.add(parser, "--seed", *shared.READING, "--out", "--json", "--force")


def execute(options: Namespace) -> None:
    """Write the copy."""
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
