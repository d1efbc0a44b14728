"""The best single test for some rows, given what each row would gain by passing it."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.binning import Binner, Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_attribute, term_values
from inductdb.ees.index import Ees
from inductdb.ees.thresholds import threshold_between
from inductdb.learners.common.special_codes import on_real_columns, with_codes_apart
from inductdb.learners.revision import tuning
from inductdb.models import Condition, Domain, Term, Test
from inductdb.models.special_codes import without_codes
from inductdb.search.additive_tests import AdditiveTests
from inductdb.search.binned_tests import to_condition


class BestTests:
    """In every method, `rows` are indexes into the data set, and `gains` has one number for each of them."""

    def __init__(self, dataset: Dataset, cuts: Cuts, max_values: int | None) -> None:
        self.dataset, self.cuts, self.max_values = dataset, cuts, max_values
        self._ranked: dict[Term, tuple[Floats, Ints]] = {}
        self._with_codes = {attribute.name: attribute for attribute in dataset.attributes if attribute.special}
        # The index has each column, and then a second attribute for each column that has special codes.
        self._indexed_terms = [Term.of(name) for name in (*dataset.attributes_by_name, *self._with_codes)]

    def best_test(self, rows: Ints, gains: Floats, excluded: Collection[Term]) -> Condition:
        """Return the best test of any column that is not excluded, or no test if that is better."""
        attributes = np.array([index for index, term in enumerate(self._indexed_terms) if term not in excluded])
        if not len(attributes):
            return ()
        found = self._search.best(rows, gains, attributes)
        if not found or found.gain <= max(float(gains.sum()), 0.0):
            return ()
        condition = to_condition(self._search.ees, found.test, negated=found.is_negated)
        if condition[0].operator in ("<=", ">"):  # the bins gave only a rough threshold
            condition = self.best_bound(condition[0], rows, gains) or condition
        return on_real_columns(condition, self.dataset) if self._with_codes else condition

    def without_codes(self, condition: Condition) -> Condition:
        """Return a condition in which no range takes in a special code."""
        has_codes = any(test.term.column in self._with_codes for test in condition)
        return without_codes(condition, self._with_codes) if has_codes else condition

    def amounts(self, term: Term) -> Floats:
        """Return a term's value in every row. A special code is missing, since it has no place in the order."""
        values, attribute = term_values(term, self.dataset), term_attribute(term, self.dataset)
        return np.where(np.isin(values, list(map(attribute.position, attribute.special))), np.nan, values)

    def best_bound(self, test: Test, rows: Ints, gains: Floats) -> Condition:
        """Return a comparison with its best threshold, or with the roundest one that is about as good.

        The result is empty if no threshold separates the rows.
        """
        attribute = term_attribute(test.term, self.dataset)
        values, all_ranks = self._ranks(test.term)
        ranks = all_ranks[rows]
        occurring = np.flatnonzero(np.bincount(ranks, minlength=len(values))[: len(values)])
        gap_starts, gap_stops = values[occurring[:-1]], values[occurring[1:]]
        gain_below = np.bincount(ranks, gains, len(values))[occurring].cumsum()[:-1]
        cuts = self.cuts.get(test.term.column or "")
        if cuts is not None:
            cuts = cuts[(cuts >= gap_starts.min(initial=np.inf)) & (cuts < gap_stops.max(initial=-np.inf))]
            gain_below = gain_below[np.searchsorted(gap_starts, cuts, side="right") - 1]
        if not len(gain_below):
            return ()
        gain = gain_below if "<" in test.operator else -gain_below  # up to a constant
        best = int(gain.argmax())
        if cuts is None:
            clearly_worse = np.flatnonzero(gain < gain[best] - tuning.TOLERANCE)
            first_good = clearly_worse[clearly_worse < best].max(initial=-1) + 1
            last_good = clearly_worse[clearly_worse > best].min(initial=len(gain)) - 1
            threshold = threshold_between(gap_starts[first_good], gap_stops[last_good], attribute, avoided=values)
        else:
            threshold = float(cuts[best])
        is_discrete = attribute.is_ranked or attribute.domain in (Domain.INTEGER, Domain.DATE)
        if is_discrete and test.operator in ("<", ">="):  # x <= t is x < t + 1
            threshold += 1
        return (Test(test.term, test.operator, (attribute.value_at(threshold),), test.or_null),)

    def value_gains(self, term: Term, rows: Ints, gains: Floats) -> Floats:
        """Return the total gain of each value of a nominal column."""
        values = term_values(term, self.dataset, rows)
        present, n_values = ~np.isnan(values), len(term_attribute(term, self.dataset).values)
        return np.bincount(values[present].astype(np.intp), gains[present], n_values).astype(np.float64)

    def _ranks(self, term: Term) -> tuple[Floats, Ints]:
        """Return a term's distinct values, and each row's index among them. A missing value comes after all."""
        if term not in self._ranked:
            column = self.amounts(term)
            values = np.unique(column[~np.isnan(column)])
            self._ranked[term] = values, np.searchsorted(values, column).astype(np.int32)
        return self._ranked[term]

    @cached_property
    def _search(self) -> AdditiveTests:
        binner = Binner(max_bins=tuning.MAX_BINS, max_categories=tuning.MAX_CATEGORIES)
        dataset = with_codes_apart(self.dataset) if self._with_codes else self.dataset
        ees = Ees(dataset, binner.fit(dataset, self.cuts))

        def costs(attribute: int) -> Floats:
            n_bins = ees.bins[attribute].n_bins
            if ees.nominal[attribute]:
                by_count = tuning.VALUE_COST * np.arange((self.max_values or n_bins) + 1)
            else:
                by_count = tuning.BOUND_COST * np.minimum(np.arange(n_bins), 1)
            table = np.tile(by_count, (2, 2, 1))
            table[:, 1] += tuning.VALUE_COST  # OR IS NULL, and IS NULL
            table[1, 0, 0] = tuning.VALUE_COST  # IS NOT NULL
            return table

        return AdditiveTests(ees, costs)
