"""PATTERNS: subgroup discovery by beam search, with a significance test that allows for the search.

A *goal* is what a subgroup should be rich in: one class, or high or low values of a quantity (`goals`). A subgroup is
the rows that pass a conjunction of up to three tests. Its quality is Klösgen's sqrt(share of rows) * (mean - overall
mean).

For each goal, subgroups are found one at a time (`covering`):

1. A beam search maximises the sum of the residuals that the subgroups found so far leave (`beam`).
2. Each result loses the tests that do not matter, and must then pass Fisher's exact test at a level that is corrected
   for every conjunction that could have been found (`filtering`, `significance`, `space`).
3. It is kept if it differs from the better subgroups, and is richer than they would explain.

With weights, exposures or durations, `weighted_filtering` and `weighted_significance` take the place of those checks.
`special_codes` keeps codes such as -999 out of every range.

`discovery` lets the goals take turns, and is the entry point. `binning` chooses round thresholds without looking at the
target, `conditions` writes a subgroup as a condition, and `patterns` holds the result. Of these, `goals`, `patterns`
and `significance` do not import numba.
"""
