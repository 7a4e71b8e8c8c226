"""The evidence classifier: a sum of tables, each over one feature or a few."""

from pyncc2._models.evidence.fitting import fit
from pyncc2._models.evidence.model import EvidenceModel, Term
from pyncc2._models.evidence.non_mar import non_mar_sets

__all__ = ["EvidenceModel", "Term", "fit", "non_mar_sets"]
