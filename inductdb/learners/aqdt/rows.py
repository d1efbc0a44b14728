"""The rows that weigh a conversion, as cells: the source's, or with that gone, rows drawn from the rules' counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Floats, Ints, Mask
from inductdb.ees.dataset import Dataset
from inductdb.ees.evaluate import term_values
from inductdb.ees.sampling import random_keys
from inductdb.learners.aqdt import tuning
from inductdb.learners.aqdt.lef import legal_values
from inductdb.models import RuleFamily
from inductdb.models.cells import Cells


class Rows(NamedTuple):
    cells: list[Ints]  # by term
    verdicts: Ints  # the place of the rules' class; one more place stands for unknown
    weights: Floats  # the source's rows that each stands for


def observed(family: RuleFamily, terms: Sequence[Cells], dataset: Dataset) -> Rows:
    cells = [_cells_of_rows(each, dataset) for each in terms]
    places = _deciding_rules(family, terms, cells, len(dataset))
    return Rows(cells, _classes(family)[places], dataset.source_rows)


def imagined(family: RuleFamily, terms: Sequence[Cells]) -> Rows:
    """Each rule's rows, spread evenly over the legal values that it takes. A rule without counts has one row."""
    counts = np.array([1 if rule.counts is None else family.target.total(rule.counts) for rule in family.rules])
    counts = counts if counts.any() else np.ones_like(counts)
    draws = np.ceil(counts / counts.sum() * tuning.IMAGINED_ROWS).astype(np.intp)
    cells = []
    for term, each in enumerate(terms):
        masks = [each.mask(rule.condition) for rule in family.rules]
        values, keys = legal_values(each, masks), random_keys(int(draws.sum()), term)
        choices = (_choices(mask, values) for mask in masks)
        by_rule = zip(choices, np.split(keys, draws.cumsum()[:-1]), strict=True)
        cells.append(np.concatenate([own[drawn % np.uint64(len(own))] for own, drawn in by_rule]))
    meant = np.repeat(np.arange(len(draws)), draws)
    kept = _deciding_rules(family, terms, cells, len(meant)) == meant  # an earlier rule takes the others
    weights = counts / np.maximum(np.bincount(meant[kept], minlength=len(draws)), 1)
    return Rows([each[kept] for each in cells], _classes(family)[meant[kept]], weights[meant[kept]])


def as_flags(mask: int, count: int) -> Mask:
    packed = np.frombuffer(mask.to_bytes(count // 8 + 1, "little"), dtype=np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_)


def _choices(mask: int, values: list[int]) -> Ints:
    """A cell of each legal value that a rule accepts, or else one that it does accept."""
    return np.array([(value & mask).bit_length() - 1 for value in values if value & mask] or [mask.bit_length() - 1])


def _classes(family: RuleFamily) -> Ints:
    """The place of each rule's class, and last that of unknown."""
    places = {label: place for place, label in enumerate(family.target.values)}
    return np.array([*(places[rule.label] for rule in family.rules if rule.label is not None), len(places)])


def _deciding_rules(family: RuleFamily, terms: Sequence[Cells], cells: list[Ints], count: int) -> Ints:
    by_term = {each.term: (each, own) for each, own in zip(terms, cells, strict=True)}
    places, left = np.full(count, len(family.rules)), np.arange(count)
    for place, rule in enumerate(family.rules):
        taken = np.ones(len(left), dtype=np.bool_)
        for each, own in (by_term[test.term] for test in rule.condition):
            taken &= as_flags(each.mask(rule.condition), each.count)[own[left]]
        places[left[taken]], left = place, left[~taken]
    return places


def _cells_of_rows(cells: Cells, dataset: Dataset) -> Ints:
    """The cell in which each row lies."""
    values = term_values(cells.term, dataset)
    attribute = dataset.attributes[dataset.attribute_index[cells.term.columns[0]]]
    if cells.nominal:
        known = {point: index for index, point in enumerate(cells.points)}
        row_cells = np.array([*(known.get(value, len(known)) for value in attribute.values), cells.count - 1])
        return row_cells[np.where(np.isnan(values), -1, values).astype(np.intp)]
    points = np.array([attribute.position(point) for point in cells.points])
    # The two searches differ by one at a point, which gives the odd cells, and agree in a gap.
    row_cells = np.searchsorted(points, values, "left") + np.searchsorted(points, values, "right")
    return np.where(np.isnan(values), cells.count - 1, row_cells)
