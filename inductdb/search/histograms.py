"""Histograms: for each attribute and bin, the sums of some rows' residuals and hessians.

This is the method of histogram-based gradient boosting, as in LightGBM. One pass over the rows fills the histograms,
and `splitting` then finds the best test of each attribute without looking at a row again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints
from inductdb.ees.index import Ees
from inductdb.jit import by_reference, inlined, subroutine, unsigned

# What is summed: the negative gradient of the loss, its hessian, and the number of source rows.
RESIDUAL, HESSIAN, ROWS = range(3)


@by_reference
class Histograms(NamedTuple):
    """The histograms of all attributes, end to end, and the buffers in which a caller lists the rows to sum."""

    entries: NDArray[np.uint32]  # (n_rows, n_attributes): the index into `sums` of each value's bin
    offsets: Ints  # (n_attributes + 1,): attribute a has sums[offsets[a] : offsets[a + 1]], with missing values last
    sums: Floats  # (total number of bins, 3)
    totals: Floats  # (3,): the sums over all the listed rows
    rows: NDArray[np.uint32]  # (n_rows,): the caller lists rows here
    row_values: Floats  # (n_rows, 3): and here what each listed row adds, in the same order
    counts_rows: bool  # whether ROWS is summed; if not, it stays 0


def histogram_offsets(ees: Ees) -> Ints:
    return np.append(0, np.cumsum(ees.n_bins + 1))


def new_histograms(ees: Ees, *, counts_rows: bool = False) -> Histograms:
    offsets, n_rows = histogram_offsets(ees), len(ees.dataset)
    entries = np.ascontiguousarray(ees.binned.T, dtype=np.uint32)
    entries += offsets[:-1].astype(np.uint32)
    return Histograms(
        entries=entries,
        offsets=offsets,
        sums=np.zeros((offsets[-1], 3)),
        totals=np.zeros(3),
        rows=np.empty(n_rows, dtype=np.uint32),
        row_values=np.zeros((n_rows, 3)),
        counts_rows=counts_rows,
    )


@subroutine
def build_histograms(histograms: Histograms, n_listed: int, attributes: Ints) -> None:
    """Sum the first `n_listed` rows of the buffers into the histograms of some attributes."""
    sums, offsets = histograms.sums, histograms.offsets
    for attribute in attributes:
        for entry in range(offsets[attribute], offsets[attribute + 1]):
            sums[entry, RESIDUAL] = sums[entry, HESSIAN] = sums[entry, ROWS] = 0.0
    total_residual = total_hessian = total_rows = 0.0
    for listed in range(n_listed):
        entries, values = histograms.entries[histograms.rows[listed]], histograms.row_values[listed]
        residual, hessian, rows = values[RESIDUAL], values[HESSIAN], values[ROWS]
        total_residual += residual
        total_hessian += hessian
        total_rows += rows
        if len(attributes) == len(entries):  # the usual case, which is faster without the list
            for index in range(len(entries)):
                _add(histograms, entries[index], residual, hessian, rows)
        else:
            for index in range(len(attributes)):
                _add(histograms, entries[unsigned(attributes[index])], residual, hessian, rows)
    histograms.totals[RESIDUAL] = total_residual
    histograms.totals[HESSIAN] = total_hessian
    histograms.totals[ROWS] = total_rows


@inlined
def _add(histograms: Histograms, entry: int, residual: float, hessian: float, rows: float) -> None:
    histograms.sums[entry, RESIDUAL] += residual
    histograms.sums[entry, HESSIAN] += hessian
    if histograms.counts_rows:
        histograms.sums[entry, ROWS] += rows
