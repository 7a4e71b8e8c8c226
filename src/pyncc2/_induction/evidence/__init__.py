"""Learning the evidence classifier: the formulas of ``_models.evidence`` on all rows at once.

Arrays here have the classes first and the rows last.
"""
