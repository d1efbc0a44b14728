"""Measures how well models and learners do, and whether data has changed.

measures.py              builds the query of TEST
cutoffs.py               builds that of TEST ... BY CUTOFF
validation/              computes the statistics of VALIDATE
cross_validation.py      runs the folds of COMPARE
attribute_strength.py    scores single attributes, for RANK ATTRIBUTES and for warnings of target leakage
group_traits.py          finds what sets each group of CLUSTER apart
drift_tests.py           holds the statistical tests of DRIFT
"""
