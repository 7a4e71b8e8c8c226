"""pyncc2 predict: ``test`` without the true classes."""

from pyncc2._cli.commands.test import configure, execute

__all__ = ["EXAMPLES", "configure", "execute"]

EXAMPLES = """\
  pyncc2 predict train.arff noclass.arff unknownclasses
  pyncc2 predict model.json new-patients.csv"""
