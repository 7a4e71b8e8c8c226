"""Learning from many training sets at once, which is what makes cross-validation fast.

An *experiment* is one training set, with the rows that its model must classify. A *stack* is a
number of experiments that are learnt together. The arrays here have the experiment as their first
axis, so one NumPy call serves the whole stack. A single model is a stack of one experiment.

A *slot* is one line of a table of counts. Each feature has a slot for its gap, followed by one for
each of its values or bins. A row is stored as the slots that it looks up, one for each feature.
"""
