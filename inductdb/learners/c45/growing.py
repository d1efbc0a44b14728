"""C4.5's walks over a tree: growing it, and pruning it by estimated errors, with subtree raising."""

import math
from typing import NamedTuple

import numpy as np

from inductdb.ees.examples import Floats, Ints
from inductdb.ees.jit import helper, inlined, kernel
from inductdb.learners.c45.gains import NEAR, Table, best_test, sort_keys
from inductdb.limits import TREE_DEPTH

# A node's fields. Its children stand together. RANK is the nominal value that leads into it. An ordered
# test sends ranks up to CUT left, and BELOW and ABOVE are the nearest ranks that its rows have.
ATTRIBUTE, FIRST, CHILDREN, RANK, CUT, BELOW, ABOVE, LABEL = range(8)
_NODE, _START, _STOP, _NEXT = range(4)  # a frame's: its rows, and the child to visit next
_SLACK = 0.1  # the estimated errors that a smaller tree may add
_ROWS_BETWEEN_CHECKS = 2_000_000  # compiled code ignores Ctrl-C, so it returns to Python this often


class Grove(NamedTuple):
    """A tree, and a walk's way down it. The rows of each frame lie after those of its parent."""

    nodes: Ints
    size: Ints
    loads: Floats  # the weight at each node
    errors: Floats  # of each subtree: first on its training rows, then as estimated
    shares: Floats  # of the rows that its parent last dealt
    frames: Ints
    places: Ints
    weights: Floats  # a row whose tested value was missing is at a node only in part
    branches: Ints
    totals: Floats  # of each class
    confidence: float
    deviations: float


def new_grove(table: Table, weights: Floats, confidence: float, deviations: float) -> Grove:
    rows = len(weights)
    most_nodes, room = 4 * rows + 1000, rows * (TREE_DEPTH + 2) + 1  # untouched pages cost nothing
    figures = np.zeros(most_nodes), np.zeros(most_nodes), np.zeros(most_nodes)
    grove = Grove(
        np.zeros((most_nodes, 8), dtype=np.int64),
        np.ones(1, dtype=np.int64),
        *figures,
        frames=np.zeros((TREE_DEPTH + 2, 4), dtype=np.int64),
        places=np.empty(room, dtype=np.int32),
        weights=np.empty(room),
        branches=np.empty(room, dtype=np.int32),
        totals=np.empty(table.sides.shape[1]),
        confidence=confidence,
        deviations=deviations,
    )
    grove.places[:rows], grove.weights[:rows] = np.arange(rows), weights
    return grove


@kernel
def walk(table: Table, grove: Grove, depth: int, pruning: bool) -> int:
    """Go on from a depth, or with -1 start at the root. Returns the depth reached, which is -1 at the end."""
    if depth < 0:
        depth = 0
        _set_frame(grove.frames[0], 0, 0, len(table.labels))
    visited = 0
    while depth >= 0 and visited < _ROWS_BETWEEN_CHECKS:
        frame = grove.frames[depth]
        at, node = frame[_NODE], grove.nodes[frame[_NODE]]
        visited += frame[_STOP] - frame[_START]
        if frame[_NEXT] < 0:
            load, wrong = _weigh(table, grove, frame)
            grove.loads[at], grove.errors[at] = load, _upper_errors(grove, load, wrong) if pruning else wrong
            node[LABEL] = grove.totals.argmax() if load > 0 else -1
            if not pruning and wrong >= NEAR and load >= 2 * table.small and depth < TREE_DEPTH:
                _split(table, grove, frame)
            _deal(table, grove, frame)
            _find_gap(table, grove, frame)
        elif frame[_NEXT] < node[CHILDREN]:
            _descend(grove, depth)
            depth += 1
        else:
            errors, largest = 0.0, node[FIRST]
            for child in range(node[FIRST], node[FIRST] + node[CHILDREN]):
                errors += grove.errors[child]
                largest = child if grove.loads[child] > grove.loads[largest] else largest
            raised = _errors_if_raised(table, grove, depth, largest) if pruning and node[CHILDREN] else math.inf
            if not node[CHILDREN] or grove.errors[at] <= min(errors, raised) + (_SLACK if pruning else NEAR):
                node[CHILDREN] = 0
            elif raised <= errors + _SLACK:
                for field in (ATTRIBUTE, FIRST, CHILDREN, CUT):
                    node[field] = grove.nodes[largest, field]
                frame[_NEXT] = -1
                continue
            else:
                grove.errors[at] = errors
            depth -= 1
    return depth


@inlined
def _set_frame(frame: Ints, node: int, start: int, stop: int) -> None:
    frame[_NODE], frame[_START], frame[_STOP], frame[_NEXT] = node, start, stop, -1


@helper
def _weigh(table: Table, grove: Grove, frame: Ints) -> tuple[float, float]:
    """The weight of a frame's rows, and of those outside their main class."""
    grove.totals[:] = 0.0
    for row in range(frame[_START], frame[_STOP]):
        grove.totals[table.labels[grove.places[row]]] += grove.weights[row]
    return grove.totals.sum(), grove.totals.sum() - grove.totals[grove.totals.argmax()]


@inlined
def _split(table: Table, grove: Grove, frame: Ints) -> None:
    rows, node = slice(frame[_START], frame[_STOP]), grove.nodes[frame[_NODE]]
    attribute, cut = best_test(table, grove.places[rows], grove.weights[rows])
    if attribute < 0 or grove.size[0] + min(table.sizes[attribute], frame[_STOP] - frame[_START]) > len(grove.nodes):
        return
    children, keys = 0 if table.nominal[attribute] else 2, table.keys[0]
    for at in range(0 if children else sort_keys(table, attribute, grove.places[rows])):
        if at == 0 or keys[at] >> 32 != keys[at - 1] >> 32:
            grove.nodes[grove.size[0] + children, RANK] = keys[at] >> 32
            children += 1
    node[ATTRIBUTE], node[CUT], node[FIRST], node[CHILDREN] = attribute, cut, grove.size[0], children
    grove.size[0] += children


@helper
def _deal(table: Table, grove: Grove, frame: Ints) -> None:
    """Give each of a frame's rows its branch, or -1, and each branch its share of them."""
    node, frame[_NEXT] = grove.nodes[frame[_NODE]], 0
    if not node[CHILDREN]:
        return
    first, count, attribute = node[FIRST], node[CHILDREN], node[ATTRIBUTE]
    shares, values = grove.shares[first : first + count], grove.nodes[first : first + count, RANK]
    shares[:] = 0.0
    for row in range(frame[_START], frame[_STOP]):
        rank = table.ranks[attribute, grove.places[row]]
        branch = -1 if rank == table.sizes[attribute] else int(rank > node[CUT])
        if table.nominal[attribute]:
            branch, stop = 0, count
            while stop - branch > 1:
                middle = (branch + stop) // 2
                branch, stop = (middle, stop) if values[middle] <= rank else (branch, middle)
            branch = branch if values[branch] == rank else -1
        grove.branches[row] = branch
        if branch >= 0:
            shares[branch] += grove.weights[row]
    total = shares.sum()
    for branch in range(count):
        shares[branch] = shares[branch] / total if total else 1 / count


@inlined
def _find_gap(table: Table, grove: Grove, frame: Ints) -> None:
    node = grove.nodes[frame[_NODE]]
    node[BELOW], node[ABOVE] = 0, table.sizes[node[ATTRIBUTE]] - 1
    for row in range(frame[_START], frame[_STOP] if node[CHILDREN] else 0):
        rank = table.ranks[node[ATTRIBUTE], grove.places[row]]
        if rank <= node[CUT]:
            node[BELOW] = max(node[BELOW], rank)
        else:
            node[ABOVE] = min(node[ABOVE], rank)


@helper
def _descend(grove: Grove, depth: int) -> None:
    """Open a frame for the next child. A row that no branch takes is shared out as the others are."""
    frame = grove.frames[depth]
    branch, stop = frame[_NEXT], frame[_STOP]
    child = grove.nodes[frame[_NODE], FIRST] + branch
    for row in range(frame[_START], frame[_STOP]):
        share = 1.0 if grove.branches[row] == branch else grove.shares[child] * (grove.branches[row] < 0)
        grove.places[stop], grove.weights[stop] = grove.places[row], grove.weights[row] * share
        stop += share > 0
    frame[_NEXT] += 1
    _set_frame(grove.frames[depth + 1], child, frame[_STOP], stop)


@inlined
def _errors_if_raised(table: Table, grove: Grove, top: int, subtree: int) -> float:
    """The errors estimated for a subtree that took all the rows of the frame at a depth."""
    errors, depth = 0.0, top + 1
    _set_frame(grove.frames[depth], subtree, grove.frames[top, _START], grove.frames[top, _STOP])
    while depth > top:
        frame = grove.frames[depth]
        children = grove.nodes[frame[_NODE], CHILDREN]
        if not children:
            errors += _upper_errors(grove, *_weigh(table, grove, frame))
        elif frame[_NEXT] < 0:
            _deal(table, grove, frame)
        if children and frame[_NEXT] < children:
            _descend(grove, depth)
            depth += 1
        else:
            depth -= 1
    return errors


@helper
def _upper_errors(grove: Grove, rows: float, errors: float) -> float:
    """The upper limit of a leaf's errors at the chosen confidence. Below one error it is interpolated."""
    if rows <= 1e-9:
        return 0.0
    counted, z = max(errors, 1.0), grove.deviations
    limit = max(rows, counted)
    if counted + 0.5 < rows:
        rate = (counted + 0.5) / rows
        spread = z * math.sqrt(rate * (1 - rate) / rows + z * z / (4 * rows * rows))
        limit = rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows)
    faultless: float = rows * (1 - grove.confidence ** (1 / rows))
    return limit if errors >= 1 else faultless + errors * (limit - faultless)
