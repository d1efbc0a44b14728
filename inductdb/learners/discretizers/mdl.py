"""Fayyad and Irani's method: halve at the least entropy, for as long as the gain pays for the cut."""

import math

import numpy as np

from inductdb.arrays import Floats, Ints
from inductdb.ees.dataset import Dataset
from inductdb.learners.discretizers.groups import Starts
from inductdb.learners.discretizers.supervised import supervised
from inductdb.learners.options import BinOptions
from inductdb.models import Discretization
from inductdb.work import Work

_ROUNDING = 1e-9


def fit(dataset: Dataset, options: BinOptions, work: Work) -> Discretization:
    return supervised(dataset, options, work, _starts)


def _starts(table: Ints) -> Starts:
    starts, pending = [0], [(0, len(table))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        running = table[start:stop].cumsum(axis=0)
        lefts, rights = running[:-1], running[-1] - running[:-1]
        best = int((_bits(lefts) + _bits(rights)).argmin())
        if _cut_pays(lefts[best], rights[best]):
            middle = start + best + 1
            starts.append(middle)
            pending += [(start, middle), (middle, stop)]
    return sorted(starts)


def _cut_pays(left: Ints, right: Ints) -> bool:
    """Whether a cut saves more bits than it takes to state its place and the classes on each side."""
    parts = np.array([left + right, left, right])
    bits, rows, classes = _bits(parts), parts.sum(axis=1), np.count_nonzero(parts, axis=1)
    code_books = classes * bits / rows
    gain = bits[0] - bits[1] - bits[2]
    price = math.log2(rows[0] - 1) + math.log2(3 ** int(classes[0]) - 2)
    price -= code_books[0] - code_books[1] - code_books[2]
    return bool(gain > max(price, _ROUNDING))


def _bits(table: Ints) -> Floats:
    """The entropy of each row of counts, times its rows."""
    rows = table.sum(axis=1)
    bits: Floats = rows * np.log2(rows) - (table * np.log2(np.maximum(table, 1))).sum(axis=1)
    return bits
