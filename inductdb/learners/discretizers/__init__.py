"""Discretizers, which cut each ordered attribute into intervals. Each attribute is cut on its own.

1. `columns` sorts the attribute's values.
2. A method chooses the gaps between neighbouring values at which to cut.
3. `columns` puts a short threshold in each chosen gap, and counts the classes in each interval.

`equal_width` and `equal_frequency` ignore the class. For the other four, `supervised` builds a table with the class
counts of each distinct value, and afterwards joins intervals if there are more than the option `bins` allows.

one_r
    Holte's 1R grows intervals from left to right.
mdl
    Fayyad and Irani's method splits recursively, and stops by the minimum description length principle.
chimerge
    Kerber's ChiMerge merges neighbours, with the loop in `merging`, until a χ² test tells all of them apart.
usd
    USD, by the authors of HIDER, merges neighbours with the same loop while that makes them better predictors.

These follow the usual descriptions of the methods, and were not checked against the original papers.
"""
