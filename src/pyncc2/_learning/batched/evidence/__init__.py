"""Learning the evidence classifier, by applying its formulas to all the rows at once.

Arrays here have the classes first and the rows last.
"""
