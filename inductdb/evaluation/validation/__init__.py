"""The statistics of VALIDATE. DuckDB sums the rows, and only a few numbers for each group reach Python.

scoring.py       runs a model once, into a table that has the same columns for every task
accuracy.py      how well it predicts: the AUC, KS, accuracy, R², deviance or concordance, and its skill over a constant
calibration.py   whether its predictions are right on average, in all the rows, in a group or in a rule

Weights are sampling weights, so every variance is a sandwich estimate, with the squares of the weights. It is then
multiplied by the design effect of the model's KEY, since the rows of one entity are not independent.
"""
