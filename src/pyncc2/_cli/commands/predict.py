"""pyncc2 predict: ``test`` without the true classes."""

from pyncc2._cli.commands.test import add_options as configure
from pyncc2._cli.commands.test import execute

__all__ = ["EXAMPLES", "configure", "execute"]

EXAMPLES = """\
  pyncc2 predict train.arff noclass.arff unknownclasses
  pyncc2 predict model.json new-patients.csv"""
