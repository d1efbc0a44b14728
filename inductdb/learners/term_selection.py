"""Chooses a few related terms from hundreds of candidates, before a learner sees any.

Among so many similar candidates a learner would fit chance, and use near twins side by side. So the terms are chosen
by stepwise regression on an additive model, in which each attribute is a piecewise linear function of its ranks:

1. Each step adds the attribute that explains most of what the others leave. A near twin of a chosen term explains
   little more. A term's gain is discounted for all that makes it harder to say, such as a filter or a new window.
2. The first term enters only on more evidence than the best of so many candidates would show by luck. That is a score
   test whose variance is clustered by KEY, since one entity's rows at many dates are not independent.
3. At the end each term is taken out in turn, and the best one in its place is put in, if any is still needed.

The source's own attributes, and terms that the user named, take part so that a term must add to them. They always stay.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats
from inductdb.ees.dataset import Dataset
from inductdb.models.related.terms import TOTALS, RelatedTerm
from inductdb.search.response import list_loss, response_of, robustly_scaled, winsorized
from inductdb.work import Work

# A term's gain is multiplied by these factors. Lower values trade accuracy for plainer terms.
FUNCTION_FACTORS = {
    "sum": 0.97,
    "avg": 0.97,
    "last": 0.97,
    "share": 0.94,
    "min": 0.9,
    "max": 0.9,
    "count_distinct": 0.9,
}
FILTER_FACTOR = 0.9
WINDOW_FACTOR = 0.99
NEW_WINDOW_FACTOR = 0.93  # for a window that no chosen term has
TWIN_FACTOR = 0.8  # for a term that differs from a chosen one only in its filter or its window
GROWING_FACTOR = 0.75  # for a total or a first age over all time, which is larger in later rows than in training

MAX_TERMS = 8
MIN_SHARE = 0.004  # A term must add this share to all that is explained. Higher gives fewer terms on large tables.
EVIDENCE_NATS = 1.5  # The first term needs this plus the log of the number of candidates. Lower finds more noise.
FURTHER_TERM_SHARE = 0.3  # Once one term has shown that the links matter, others need only this share of that evidence.
NATS_PER_DEGREE = 0.8  # Every attribute also needs this for each degree of freedom of its piecewise linear function.
RIDGE = 0.05  # The penalty of the regression. Higher lets a near twin gain less from its small differences.
KNOTS = (0.0, 0.15, 0.5, 0.85, 1.0)  # The quantiles at which a function may bend. More need more evidence.
MAX_CLASSES = 10  # Only this many of the commonest classes are regressed.
TRIED_PER_STEP = 6  # A step gives up after this many attributes that lack the evidence.
PROMISING_STEPS, PROMISING_PER_STEP = 16, 3  # A first look passes on their product in terms. More take longer.

_WIDTH = len(KNOTS)  # the columns of an attribute: a ramp between each two knots, and one for a missing value
_MAX_STEPS = 40


def plainness(term: RelatedTerm, chosen: Collection[RelatedTerm] = ()) -> float:
    """Return the factor by which a term's gain is discounted, beside some chosen terms."""
    factor = FUNCTION_FACTORS.get(term.function or "", 1.0) * (FILTER_FACTOR if term.where else 1.0)
    if term.window:
        factor *= WINDOW_FACTOR if any(term.window == other.window for other in chosen) else NEW_WINDOW_FACTOR
    elif term.function in (*TOTALS, "days_since_first") and term.link and term.link.dated_by:
        factor *= GROWING_FACTOR
    is_twin = any(
        (term.function, term.link, term.column) == (other.function, other.link, other.column) for other in chosen
    )
    return factor * TWIN_FACTOR if is_twin else factor


def promising_terms(dataset: Dataset, terms: Sequence[RelatedTerm], work: Work) -> list[RelatedTerm]:
    """Return the terms that deserve more rows: the best few at each step, however weak the evidence is so far."""
    model, found = _AdditiveModel(dataset, terms), set()
    chosen: list[int] = []
    for step in range(min(PROMISING_STEPS, len(dataset.attributes))):
        work.advance(step / PROMISING_STEPS)
        ranking = model.ranking(model.fit(chosen))
        found.update([index for index in ranking if index in model.terms][:PROMISING_PER_STEP])
        chosen += ranking[:1]
    return [term for index, term in model.terms.items() if index in found]


def chosen_terms(dataset: Dataset, terms: Sequence[RelatedTerm], n_candidates: int, work: Work) -> list[RelatedTerm]:
    """Return the terms that earn their place. `n_candidates` is the number of all that were tried."""
    model, min_evidence = _AdditiveModel(dataset, terms), math.log(max(n_candidates, 1)) + EVIDENCE_NATS
    chosen: list[int] = []
    for _ in range(_MAX_STEPS):
        work.check()
        n_terms = sum(index in model.terms for index in chosen)
        if n_terms == MAX_TERMS or (best := model.best_addition(chosen, min_evidence)) is None:
            break
        chosen.append(best)
    for index in [index for index in chosen if index in model.terms]:
        work.check()
        chosen.remove(index)
        if (best := model.best_addition(chosen, min_evidence)) is not None:
            chosen.append(best)
    return [term for index, term in model.terms.items() if index in chosen]


def with_chosen_terms_only(dataset: Dataset, candidates: Sequence[RelatedTerm], work: Work) -> Dataset:
    """Return a data set without those of some candidates that are not chosen on its rows."""
    if not candidates:
        return dataset
    chosen = chosen_terms(dataset, candidates, len(candidates), work)
    dropped = {term.name for term in candidates} - {term.name for term in chosen}
    return dataset.with_attributes([name for name in dataset.attribute_index if name not in dropped])


class _Fit(NamedTuple):
    """The regression on some attributes, and what each other attribute would add to it."""

    chosen: list[int]
    residuals: Floats  # (n_rows, n_outputs)
    gains: Floats  # (n_attributes,): the fall in the sum of squares
    factors: Floats  # (n_attributes,): the `plainness`, which is 1 for the source's own attributes


class _AdditiveModel:
    """Weighted least squares on blocks of columns, one block for each attribute. Each block is orthonormal.

    terms
        The candidates, by the index of their attribute.
    """

    def __init__(self, dataset: Dataset, terms: Sequence[RelatedTerm]) -> None:
        indexes = dataset.attribute_index
        self.terms = {indexes[term.name]: term for term in terms if term.name in indexes}
        outputs, weights = _outputs_and_weights(dataset)
        self._roots = np.sqrt(weights / weights.sum())
        self._y = self._centred(outputs.T).T  # (n_rows, n_outputs)
        self._groups = None if dataset.groups is None else np.unique(dataset.groups, return_inverse=True)[1]
        self._blocks = np.zeros((len(indexes), _WIDTH, len(dataset)))
        for index, attribute in enumerate(dataset.attributes):
            self._blocks[index] = _orthonormal(self._centred(_basis(dataset.X[index], attribute.nominal)))
        self._columns = self._blocks.reshape(-1, len(dataset))
        self._correlations = self._columns @ self._y  # (n_columns, n_outputs)
        self._products: dict[int, Floats] = {}  # of a block with all the columns: (_WIDTH, n_columns)

    def _centred(self, rows: Floats) -> Floats:
        centred: Floats = (rows - (rows @ self._roots**2)[:, None]) * self._roots
        return centred

    def fit(self, chosen: list[int]) -> _Fit:
        n_blocks = len(self._blocks)
        for index in set(chosen) - self._products.keys():
            self._products[index] = self._blocks[index] @ self._columns.T
        products = np.concatenate([np.empty((0, n_blocks * _WIDTH)), *(self._products[index] for index in chosen)])
        used = [index * _WIDTH + offset for index in chosen for offset in range(_WIDTH)]
        inverse = np.linalg.inv(products[:, used] + RIDGE * np.eye(len(used)))
        coefficients = inverse @ self._correlations[used]

        # For each block: its products with the residuals, and its Gram matrix once the chosen blocks are taken out.
        scores = (self._correlations - products.T @ coefficients).reshape(n_blocks, _WIDTH, -1)
        by_block, projected = (each.reshape(len(used), n_blocks, _WIDTH) for each in (products, inverse @ products))
        grams = (1 + RIDGE) * np.eye(_WIDTH) - np.einsum("ubi,ubj->bij", by_block, projected)
        gains = (scores * np.linalg.solve(grams, scores)).sum(axis=(1, 2))
        factors, earlier = np.ones(n_blocks), [self.terms[index] for index in chosen if index in self.terms]
        factors[list(self.terms)] = [plainness(term, earlier) for term in self.terms.values()]
        return _Fit(chosen, self._y - self._columns[used].T @ coefficients, gains, factors)

    def ranking(self, fit: _Fit) -> list[int]:
        """Return the other attributes that gain anything, the best first. Of equals, the earlier comes first."""
        # The rounding hides the last digits, which differ between machines.
        scores = (fit.factors * fit.gains / (self._y**2).sum()).round(9)
        return [
            index
            for index in np.argsort(-scores, kind="stable").tolist()
            if scores[index] > 0 and index not in fit.chosen
        ]

    def best_addition(self, chosen: list[int], min_evidence: float) -> int | None:
        """Return the best attribute that earns its place beside the chosen ones, if there is one."""
        if not len(self._blocks):
            return None
        if self.terms.keys() & chosen:
            min_evidence *= FURTHER_TERM_SHARE
        fit = self.fit(chosen)
        explained = (self._y**2).sum() - (fit.residuals**2).sum()
        for index in self.ranking(fit)[:TRIED_PER_STEP]:
            degrees = int(self._blocks[index].any(axis=1).sum()) * max(self._y.shape[1] - 1, 1)
            needed = NATS_PER_DEGREE * degrees + (min_evidence if index in self.terms else 0.0)
            if fit.factors[index] * fit.gains[index] > MIN_SHARE * explained and self._evidence(fit, index) > needed:
                return index
        return None

    def _evidence(self, fit: _Fit, index: int) -> float:
        """Return half the squared z-score of an attribute's addition, by the most cautious of several variances."""
        after = self.fit([*fit.chosen, index]).residuals
        change = fit.residuals - after
        by_row = (change * fit.residuals).sum(axis=1)
        n_free_outputs = max(after.shape[1] - 1, 1)
        noise = (fit.residuals**2).sum() / (len(after) * n_free_outputs)
        # The first assumes equal noise in every row, and the second keeps a few extreme rows from counting as many.
        variances = [noise * (change**2).sum(), (by_row**2).sum()]
        if self._groups is not None and (n_pairs := (np.bincount(self._groups) ** 2).sum() - len(after)):
            # The third assumes that any two rows of a group share an equal part of their noise. The fourth is the
            # cluster-robust variance, which assumes nothing, but can come out too low by chance.
            shared_noise = self._products_within_groups(fit.residuals) / (n_pairs * n_free_outputs)
            variances.append(variances[0] + shared_noise * self._products_within_groups(change))
            variances.append((np.bincount(self._groups, (change * after).sum(axis=1)) ** 2).sum())
        return float(by_row.sum() ** 2 / max(variances) / 2)

    def _products_within_groups(self, values: Floats) -> float:
        """Return the sum of the products of every two different rows of one group, over all the outputs."""
        assert self._groups is not None
        return float(sum((np.bincount(self._groups, column) ** 2).sum() - (column**2).sum() for column in values.T))


def _outputs_and_weights(dataset: Dataset) -> tuple[Floats, Floats]:
    """Return what is regressed, with shape (n_rows, n_outputs): the number to predict, or a flag for each class."""
    if dataset.target.predicts_number:
        response = robustly_scaled(response_of(dataset, list_loss(dataset)))
        return winsorized(response, 0.0)[:, None], response.weights
    commonest = np.argsort(-dataset.class_counts, kind="stable")[:MAX_CLASSES]
    flags = dataset.labels[:, None] == (commonest if len(commonest) > 2 else commonest[:1])
    return flags.astype(np.float64), np.ones(len(dataset)) if dataset.row_weights is None else dataset.sample_weight


def _basis(values: Floats, is_nominal: bool) -> Floats:
    """Return an attribute's columns, with shape (_WIDTH, n_rows). Those of a nominal one flag its commonest values."""
    basis, is_present = np.zeros((_WIDTH, len(values))), ~np.isnan(values)
    distinct, codes, counts = np.unique(values[is_present], return_inverse=True, return_counts=True)
    basis[-1] = ~is_present
    if is_nominal:
        commonest = distinct[np.argsort(-counts, kind="stable")[: _WIDTH - 1]]
        basis[: len(commonest)] = values == commonest[:, None]
    else:
        ranks, knots = (counts.cumsum() - counts / 2) / max(counts.sum(), 1), np.array(KNOTS)[:, None]
        basis[:-1, is_present] = np.clip(ranks, knots[:-1], knots[1:])[:, codes] - knots[:-1]
    return basis


def _orthonormal(rows: Floats) -> Floats:
    """Return orthonormal rows that span the same space, and zeros in place of those that add nothing."""
    squared_lengths, directions = np.linalg.eigh(rows @ rows.T)
    is_real = squared_lengths > 1e-12
    scales = np.where(is_real, 1 / np.sqrt(np.where(is_real, squared_lengths, 1.0)), 0.0)
    orthonormal: Floats = (directions * scales).T @ rows
    return orthonormal
