"""The rows on which a tree is compared with the rules: the source's rows, or synthetic ones if the source is gone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.ees.sampling import random_keys
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.leaves import total_weight
from inductdb.learners.aqdt.lef import legal_values
from inductdb.models import RuleFamily
from inductdb.models.cells import Cells


class CellRows(NamedTuple):
    """Rows, each known only by its cell of each term and by the answer that the rules give it."""

    cells: list[Ints]  # for each term, shape (n_rows,): the cell of each row
    labels: Ints  # (n_rows,): the index of the class that the rules give, or n_classes for unknown
    weights: Floats  # (n_rows,): the source rows that each row represents, by their weights and exposures
    sampling_factor: float = 1.0  # the most source rows that one row represents, whatever their weights


def source_rows(family: RuleFamily, terms: Sequence[Cells], dataset: Dataset) -> CellRows:
    row_cells = [_cells_of_rows(cells, dataset) for cells in terms]
    rule_of_row = _first_matching_rules(family, terms, row_cells, len(dataset))
    weights = dataset.observations.weights * dataset.observations.exposures
    weights = weights * (dataset.source_rows.sum() / (weights.sum() or 1))
    return CellRows(row_cells, _rule_labels(family)[rule_of_row], weights, float(dataset.source_rows.max(initial=1)))


def synthetic_rows(family: RuleFamily, terms: Sequence[Cells]) -> CellRows:
    """Draw rows for each rule in proportion to its stored count, uniformly over the legal values that it accepts."""
    counts = np.array([total_weight(family.target, rule.counts) if rule.counts else 1 for rule in family.rules])
    if not counts.any():
        counts = np.ones_like(counts)
    n_draws = np.ceil(counts / counts.sum() * tuning.SYNTHETIC_ROWS).astype(np.intp)
    row_cells = []
    for term, cells in enumerate(terms):
        masks = [cells.mask(rule.condition) for rule in family.rules]
        values = legal_values(cells, masks)
        keys_by_rule = np.split(random_keys(int(n_draws.sum()), term), n_draws.cumsum()[:-1])
        drawn = []
        for mask, keys in zip(masks, keys_by_rule, strict=True):
            choices = _representative_cells(mask, values)
            drawn.append(choices[keys % np.uint64(len(choices))])
        row_cells.append(np.concatenate(drawn))
    # A row that an earlier rule takes is dropped, and the rule's remaining rows weigh more to make up for it.
    drawn_for = np.repeat(np.arange(len(n_draws)), n_draws)
    kept = _first_matching_rules(family, terms, row_cells, len(drawn_for)) == drawn_for
    rule_of_row = drawn_for[kept]
    weights = counts / np.maximum(np.bincount(rule_of_row, minlength=len(n_draws)), 1)
    kept_cells, weights = [column[kept] for column in row_cells], weights[rule_of_row]
    return CellRows(kept_cells, _rule_labels(family)[rule_of_row], weights, float(weights.max(initial=1)))


def cell_flags(mask: int, n_cells: int) -> Mask:
    """Return whether each cell is in a set of cells."""
    # This does not use ees/bitmaps.py, which imports numba: an exact tree must not wait for that.
    as_bytes = np.frombuffer(mask.to_bytes(n_cells // 8 + 1, "little"), dtype=np.uint8)
    return np.unpackbits(as_bytes, bitorder="little").view(np.bool_)


def _representative_cells(accepted: int, values: list[int]) -> Ints:
    """Return one accepted cell of each legal value. If none has one, return just the highest accepted cell."""
    cells = [(value & accepted).bit_length() - 1 for value in values if value & accepted]
    return np.array(cells or [accepted.bit_length() - 1])


def _rule_labels(family: RuleFamily) -> Ints:
    """Return the index of each rule's class, and then the index that stands for unknown."""
    label_index = {label: index for index, label in enumerate(family.target.values)}
    return np.array([*(label_index[rule.label] for rule in family.rules if rule.label is not None), len(label_index)])


def _first_matching_rules(family: RuleFamily, terms: Sequence[Cells], row_cells: list[Ints], n_rows: int) -> Ints:
    """Return the index of the first rule that each row matches, or the number of rules if it matches none."""
    by_term = {cells.term: (cells, column) for cells, column in zip(terms, row_cells, strict=True)}
    rule_of_row, unmatched = np.full(n_rows, len(family.rules)), np.arange(n_rows)
    for index, rule in enumerate(family.rules):
        matches = np.ones(len(unmatched), dtype=np.bool_)
        for test in rule.condition:
            cells, column = by_term[test.term]
            matches &= cell_flags(cells.mask(rule.condition), cells.count)[column[unmatched]]
        rule_of_row[unmatched[matches]] = index
        unmatched = unmatched[~matches]
    return rule_of_row


def _cells_of_rows(cells: Cells, dataset: Dataset) -> Ints:
    """Return the cell of a term in which each row lies."""
    values, missing_cell = term_values(cells.term, dataset), cells.count - 1
    attribute = dataset.attributes[dataset.attribute_index[cells.term.columns[0]]]
    if cells.nominal:
        cell_of_value = {point: cell for cell, point in enumerate(cells.points)}
        unseen_cell = len(cell_of_value)
        lookup = np.array([*(cell_of_value.get(value, unseen_cell) for value in attribute.values), missing_cell])
        return lookup[np.where(np.isnan(values), -1, values).astype(np.intp)]
    points = np.array([attribute.position(point) for point in cells.points])
    # The two searches agree in a gap, which gives an even cell, and differ by one at a point, which gives an odd one.
    row_cells = np.searchsorted(points, values, "left") + np.searchsorted(points, values, "right")
    return np.where(np.isnan(values), missing_cell, row_cells)
