"""The best single test, given what each of some rows would gain by passing it."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.binning import Cuts
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.ees.sampling import evenly_spaced
from inductdb.ees.thresholds import threshold_between
from inductdb.learners.revision import tuning
from inductdb.models import Attribute, Condition, Domain, Term, Test
from inductdb.models.conditions import membership

_SUM = Attribute("sum", "DOUBLE")


class Scanner:
    def __init__(self, dataset: Dataset, cuts: Cuts, max_values: int | None) -> None:
        self.dataset, self.cuts, self.max_values = dataset, cuts, max_values
        self._ranked: dict[Term, tuple[Floats, Ints]] = {}

    def attribute(self, term: Term) -> Attribute:
        return self.dataset.attributes[self.dataset.attribute_index[term.column]] if term.column else _SUM

    def best_test(self, rows: Ints, gains: Floats, tested: Collection[Term]) -> Condition:
        """On the column that gains most, of those not yet tested. It is empty if none gains."""
        best, most = None, max(float(gains.sum()), 0.0)
        for attribute, codes in zip(self.dataset.attributes, self._codes, strict=True):
            if (term := Term.of(attribute.name)) in tested:
                continue
            sums = np.bincount(codes[rows], gains, len(attribute.values) + 2)
            gain, operator = _best_list(sums[1:], self.max_values) if attribute.nominal else _best_side(sums[1:])
            if (gain := gain + max(sums[0] - tuning.VALUE_NATS, 0)) > most:
                best, most = (term, operator, sums), gain
        if best is None:
            return ()
        term, operator, sums = best
        or_null = bool(sums[0] > tuning.VALUE_NATS)
        if operator in ("IN", "NOT IN"):
            values, negated = self.attribute(term).values, operator == "NOT IN"
            listed = np.sort(_worth_listing(-sums[1:] if negated else sums[1:], self.max_values))
            return membership(term, tuple(values[each] for each in listed), negated=negated, or_null=or_null)
        if operator == "IS NULL":
            return (Test(term, operator),)
        return self.best_bound(Test(term, operator, (), or_null), rows, gains) or (Test(term, "IS NOT NULL"),)

    def best_bound(self, test: Test, rows: Ints, gains: Floats) -> Condition:
        """A comparison with its best threshold, or the roundest that is about as good. Empty if none parts the rows."""
        attribute, (values, ranks) = self.attribute(test.term), self._ranks(test.term)
        ranks = ranks[rows]
        present = np.flatnonzero(np.bincount(ranks, minlength=len(values))[: len(values)])
        below = np.bincount(ranks, gains, len(values))[present].cumsum()[:-1]
        lows, highs = values[present[:-1]], values[present[1:]]
        if (cuts := self.cuts.get(test.term.column or "")) is not None:
            cuts = cuts[(cuts >= lows.min(initial=np.inf)) & (cuts < highs.max(initial=-np.inf))]
            below = below[np.searchsorted(lows, cuts, side="right") - 1]
        if not len(below):
            return ()
        passing = below if "<" in test.operator else -below
        best = int(passing.argmax())
        if cuts is None:
            worse = np.flatnonzero(passing < passing[best] - tuning.SLACK)
            first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(passing)) - 1
            threshold = threshold_between(lows[first], highs[last], attribute, values)
        else:
            threshold = float(cuts[best])
        if test.operator in ("<", ">=") and (attribute.is_ranked or attribute.domain in (Domain.INTEGER, Domain.DATE)):
            threshold += 1
        return (Test(test.term, test.operator, (attribute.value_at(threshold),), test.or_null),)

    def value_gains(self, term: Term, rows: Ints, gains: Floats) -> Floats:
        """Of each legal value of a nominal column."""
        codes = self._codes[self.dataset.attribute_index[term.columns[0]]]
        return np.bincount(codes[rows], gains, len(self.attribute(term).values) + 1)[1:].astype(np.float64)

    def _ranks(self, term: Term) -> tuple[Floats, Ints]:
        """A term's different values, and each row's place among them. Missing ones come after all."""
        if term not in self._ranked:
            column = term_values(term, self.dataset)
            values = np.unique(column[~np.isnan(column)])
            self._ranked[term] = values, np.searchsorted(values, column).astype(np.int32)
        return self._ranked[term]

    @cached_property
    def _codes(self) -> list[Ints]:
        """For each column, 0 where it is missing, and else the number of its value or its bin."""
        codes: list[Ints] = []
        for attribute, column in zip(self.dataset.attributes, self.dataset.X, strict=True):
            missing, places = np.isnan(column), column
            if not attribute.nominal:
                present = np.sort(column[~missing])
                quantiles = present[np.r_[0, evenly_spaced(len(present), tuning.BINS)]] if len(present) else present
                places = np.searchsorted(self.cuts.get(attribute.name, np.unique(quantiles)), column).astype(np.float64)
            codes.append(np.where(missing, 0, places + 1).astype(np.int32))
        return codes


def _best_side(sums: Floats | Ints) -> tuple[float, str]:
    below, total = sums.cumsum(), float(sums.sum())
    sides = (float(below.max()) - tuning.BOUND_NATS, "<="), (total - float(below.min()) - tuning.BOUND_NATS, ">")
    return max(*sides, (0.0, "IS NULL"), (total - tuning.VALUE_NATS, "<="))


def _best_list(sums: Floats | Ints, most: int | None) -> tuple[float, str]:
    listed, unlisted = (float((own[_worth_listing(own, most)] - tuning.VALUE_NATS).sum()) for own in (sums, -sums))
    return max((listed, "IN"), (float(sums.sum()) + unlisted, "NOT IN"))


def _worth_listing(sums: Floats | Ints, most: int | None) -> Ints:
    paying = np.flatnonzero(sums > tuning.VALUE_NATS)
    return paying[np.argsort(-sums[paying], kind="stable")[:most]]
