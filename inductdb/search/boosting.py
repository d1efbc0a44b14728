"""Stochastic gradient boosting of shallow trees (Friedman), as a teacher for anneal and points.

One model is grown without each fold, and all stop together when the held-out loss no longer falls. Only the predictions
are needed, so every row goes down each tree as it grows, and no tree is kept.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inductdb.arrays import Floats, Ints, Mask, Words
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.jit import as_int64, by_reference, inlined, kernel, random_below, uniform, unsigned
from inductdb.search import tuning
from inductdb.search.compiled_losses import inverse_link, variance
from inductdb.search.histograms import HESSIAN, RESIDUAL, Histograms, build_histograms, new_histograms
from inductdb.search.losses import LOSSES, Loss
from inductdb.search.splitting import TWO_SIDED, Criterion, Splitter, find_split, new_splitter, write_passing_bins
from inductdb.search.teacher import CVTarget, TeacherPrediction
from inductdb.work import Work

_ROOT = 1  # node k has the children 2k and 2k + 1
_N_NODES = 2 ** (tuning.TREE_DEPTH + 1)


@by_reference
class _Booster(NamedTuple):
    binned: NDArray[np.int32]  # (n_attributes, n_rows)
    loss: int  # its index in LOSSES
    y: Floats  # (n_rows,)
    weights: Floats  # (n_rows,)
    folds: Ints  # (n_rows,)
    raw: Floats  # (n_folds, n_rows): the raw predictions so far
    random: Words  # (1,): the state of the random number generator

    # The tree that is being grown
    node_of_row: NDArray[np.uint8]  # (n_rows,)
    drawn: NDArray[np.uint32]  # (n_rows,): the rows that the tree is fitted to come first
    derivatives: Floats  # (n_rows, 2): the residual and the hessian of each of those, in the same order
    attributes: Ints  # (n_attributes,): those that the present level may split come first
    split_attributes: Ints  # (n_nodes,)
    goes_right: Mask  # (n_nodes, most bins of an attribute + 1): for each bin of the node's attribute
    leaf_sums: Floats  # (n_nodes, 2)


def boosted_prediction(ees: Ees, loss: Loss, y: Floats, weights: Floats, seed: int, work: Work) -> TeacherPrediction:
    target = CVTarget.of(ees.dataset, loss, y, weights, seed)
    return target.prediction(boost(ees, target, seed, work))


def boost(ees: Ees, target: CVTarget, seed: int, work: Work, speed: float = 1.0) -> Floats:
    """Return the raw predictions at the best number of trees. A higher `speed` takes fewer and larger steps."""
    booster, histograms = _new_booster(ees, target, seed), new_histograms(ees)
    # A node tests a threshold, or a single value of a nominal attribute.
    splitter = new_splitter(ees, lambda index: np.zeros((2, 2, 2 if ees.nominal[index] else ees.n_bins[index])))
    criterion = Criterion(TWO_SIDED, ridge=tuning.TREE_RIDGE)
    row_share = min(tuning.TREE_ROW_SHARE, tuning.TREE_MAX_ROWS / len(target.y))

    best_raw, best_round = target.baseline(), 0
    best_loss = target.held_out_loss(best_raw)
    for n_rounds in range(0, round(tuning.MAX_ROUNDS / speed), tuning.ROUNDS_PER_CHECK):
        work.check()
        _add_trees(booster, histograms, splitter, criterion, row_share, tuning.LEARNING_RATE * speed)
        loss = target.held_out_loss(booster.raw)
        if loss < best_loss:
            best_loss, best_raw, best_round = loss, booster.raw.copy(), n_rounds
        elif n_rounds - best_round >= tuning.PATIENCE / speed:
            break
    return best_raw


def _new_booster(ees: Ees, target: CVTarget, seed: int) -> _Booster:
    n_attributes, n_rows = len(ees.bins), len(ees.dataset)
    return _Booster(
        binned=ees.binned,
        loss=LOSSES.index(target.loss),
        y=target.y,
        weights=target.weights,
        folds=target.folds,
        raw=target.baseline(),
        random=random_keys(1, seed + 2),
        node_of_row=np.empty(n_rows, dtype=np.uint8),
        drawn=np.empty(n_rows, dtype=np.uint32),
        derivatives=np.empty((n_rows, 2)),
        attributes=np.empty(n_attributes, dtype=np.int64),
        split_attributes=np.zeros(_N_NODES, dtype=np.int64),
        goes_right=np.zeros((_N_NODES, ees.n_bins.max() + 1), dtype=np.bool_),
        leaf_sums=np.empty((_N_NODES, 2)),
    )


@kernel
def _add_trees(
    booster: _Booster, histograms: Histograms, splitter: Splitter, criterion: Criterion, row_share: float, rate: float
) -> None:
    """Add ROUNDS_PER_CHECK trees to each fold's model. A tree is grown level by level."""
    n_folds = len(booster.raw)
    for tree in range(tuning.ROUNDS_PER_CHECK * n_folds):
        fold = tree % n_folds
        n_drawn = _draw_rows(booster, fold, row_share)
        for level in range(tuning.TREE_DEPTH):
            attributes = booster.attributes[: _draw_attributes(booster)]
            for node in range(_ROOT << level, _ROOT << (level + 1)):
                build_histograms(histograms, _list_rows(booster, histograms, n_drawn, node), attributes)
                _split_node(booster, histograms, splitter, criterion, attributes, node)
            _descend(booster)
        _add_leaf_values(booster, fold, n_drawn, rate)


@inlined
def _draw_rows(booster: _Booster, fold: int, share: float) -> int:
    """Put all rows at the root, draw some from outside the fold, and compute their derivatives. Return their number."""
    n_drawn = 0
    for candidate in range(len(booster.y)):
        booster.node_of_row[candidate] = _ROOT
        # Every row is written and only some are kept, because a branch on a random number would be slow.
        booster.drawn[unsigned(n_drawn)] = candidate
        n_drawn += (booster.folds[candidate] != fold) & (uniform(booster.random) < share)
    for index in range(n_drawn):
        row = booster.drawn[index]
        mean = inverse_link(booster.loss, booster.raw[fold, row])
        booster.derivatives[index, RESIDUAL] = booster.weights[row] * (booster.y[row] - mean)
        booster.derivatives[index, HESSIAN] = booster.weights[row] * variance(booster.loss, mean)
    return n_drawn


@inlined
def _draw_attributes(booster: _Booster) -> int:
    n_drawn = 0
    for attribute in range(len(booster.attributes)):
        if uniform(booster.random) < tuning.TREE_ATTRIBUTE_SHARE:
            booster.attributes[n_drawn] = attribute
            n_drawn += 1
    return n_drawn


@inlined
def _list_rows(booster: _Booster, histograms: Histograms, n_drawn: int, node: int) -> int:
    """List the drawn rows of a node in the histograms' buffers, and return their number."""
    n_listed = 0
    for index in range(n_drawn):
        row, listed = booster.drawn[index], unsigned(n_listed)
        histograms.rows[listed] = row
        histograms.row_values[listed, RESIDUAL] = booster.derivatives[index, RESIDUAL]
        histograms.row_values[listed, HESSIAN] = booster.derivatives[index, HESSIAN]
        n_listed += booster.node_of_row[row] == node
    return n_listed


@inlined
def _split_node(
    booster: _Booster, histograms: Histograms, splitter: Splitter, criterion: Criterion, attributes: Ints, node: int
) -> None:
    """Give a node its best split. If no split gains, all its rows go left."""
    best_attribute, best_gain, not_negated = -1, 0.0, as_int64(0)
    if histograms.totals[HESSIAN] > 0:
        for attribute in attributes:
            n_bins = histograms.offsets[attribute + 1] - histograms.offsets[attribute] - 1
            step = n_bins // tuning.THRESHOLDS_PER_NODE + 1
            first = 1 + random_below(booster.random, step)
            # A negated split would only swap the two children.
            find_split(histograms, splitter, criterion, attribute, not_negated, first, step)
            if splitter.gains[attribute, not_negated] > best_gain:
                best_attribute, best_gain = attribute, splitter.gains[attribute, not_negated]
    booster.split_attributes[node] = max(best_attribute, 0)
    if best_attribute >= 0:
        write_passing_bins(histograms, splitter, best_attribute, not_negated, booster.goes_right[node])
    else:
        for bin_index in range(booster.goes_right.shape[1]):
            booster.goes_right[node, bin_index] = False


@inlined
def _descend(booster: _Booster) -> None:
    """Move every row from its node to one of the node's children."""
    for row in range(len(booster.y)):
        node = booster.node_of_row[row]
        bin_index = booster.binned[unsigned(booster.split_attributes[node]), row]
        booster.node_of_row[row] = 2 * node + booster.goes_right[node, unsigned(bin_index)]


@inlined
def _add_leaf_values(booster: _Booster, fold: int, n_drawn: int, rate: float) -> None:
    """Add a share of each leaf's Newton step to the raw predictions of its rows."""
    sums = booster.leaf_sums
    for leaf in range(len(sums)):
        sums[leaf, RESIDUAL] = sums[leaf, HESSIAN] = 0.0
    for index in range(n_drawn):
        leaf = booster.node_of_row[booster.drawn[index]]
        sums[leaf, RESIDUAL] += booster.derivatives[index, RESIDUAL]
        sums[leaf, HESSIAN] += booster.derivatives[index, HESSIAN]
    for leaf in range(len(sums)):
        sums[leaf, RESIDUAL] *= rate / (sums[leaf, HESSIAN] + tuning.TREE_RIDGE)
    for row in range(len(booster.y)):
        booster.raw[fold, row] += sums[booster.node_of_row[row], RESIDUAL]
