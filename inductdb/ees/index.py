"""The EES of some examples: each attribute's values as codes, and a bitmap of rows for each code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inductdb.ees.bitmaps import Bitmaps, count_rules, fill_nodes
from inductdb.ees.examples import Examples, Floats, Ints, Mask, Words

Cuts = Mapping[str, Floats]  # the only thresholds allowed on each of some attributes
CodedRule = Mapping[int, Mask]  # for each attribute tested, which codes pass; the last stands for missing

# A node takes rows / 8 bytes, so a code for each distinct value would be quadratic.
MOST_CODES = 256


@dataclass(frozen=True)
class Coding:
    """How one attribute's values become codes, from 0 to size - 1. A missing value gets `size`."""

    size: int
    edges: Floats | None = None  # ordered: code k holds the values in (edges[k - 1], edges[k]]
    groups: Ints | None = None  # nominal: the code of each legal value, or -1 where no row has it
    is_pooled: bool = False  # nominal: whether code 0 stands for all the rare values

    def encode(self, values: Floats) -> Ints:
        missing = np.isnan(values)
        if self.groups is not None:
            return np.append(self.groups, self.size)[np.where(missing, -1, values).astype(np.intp)]
        assert self.edges is not None
        return np.where(missing, self.size, np.searchsorted(self.edges, values))


class Ees:
    def __init__(
        self,
        examples: Examples,
        cuts: Cuts | None = None,
        most_codes: int = MOST_CODES,
        most_groups: int | None = None,
        given: Mapping[str, Coding] | None = None,
    ) -> None:
        self.examples = examples
        self.codings = [
            (given or {}).get(attribute.name) or _nominal_coding(examples, values, len(attribute.values), most_groups)
            if attribute.nominal
            else _ordered_coding(values, (cuts or {}).get(attribute.name), most_codes)
            for attribute, values in zip(examples.attributes, examples.values, strict=True)
        ]
        self.codes = np.empty(examples.values.shape, dtype=np.int32)
        for attribute, coding in enumerate(self.codings):
            self.codes[attribute] = coding.encode(examples.values[attribute])
        self.nominal = np.array([attribute.nominal for attribute in examples.attributes], dtype=np.bool_)
        self.has_missing: Mask = np.isnan(examples.values).sum(axis=1) > 0
        sizes = np.array([coding.size for coding in self.codings], dtype=np.int64)
        self.bitmaps, self.row_bits = bitmaps_of(self.codes, sizes, examples.labels, len(examples.target.rows))
        self.words = len(self.bitmaps.rows)

    def spans(self, rules: Sequence[CodedRule]) -> tuple[Ints, Ints]:
        """Rules in the kernels' form: all their spans, and where each rule's begin."""
        spans: list[tuple[int, int]] = []
        starts = [0]
        for rule in rules:
            for attribute, allowed in rule.items():
                spans += _spans_of(allowed, self.bitmaps.first[attribute])
            starts.append(len(spans))
        return np.array(spans, dtype=np.int64).reshape(-1, 2), np.array(starts)

    def count(self, rules: Sequence[CodedRule]) -> Ints:
        """The rows of each class that each rule covers."""
        counts = np.zeros((len(rules), len(self.examples.target.rows)), dtype=np.int64)
        count_rules(self.bitmaps, *self.spans(rules), np.empty(self.words, dtype=np.uint64), counts)
        return counts


def _spans_of(allowed: Mask, first: int) -> list[tuple[int, int]]:
    """Some codes of the attribute whose nodes begin at `first`: the range from the least to the last, and its holes."""
    changes = (first + np.flatnonzero(np.diff(allowed, prepend=False, append=False))).tolist()
    if not changes:
        return [(first, first)]
    holes = zip(changes[2::2], changes[1:-1:2], strict=True)
    return [(changes[0], changes[-1]), *holes]


def bitmaps_of(codes: Ints, sizes: Ints, labels: Ints, classes: int) -> tuple[Bitmaps, Ints]:
    """The bitmaps of some coded rows, and the bit that stands for each row."""
    counts = np.bincount(labels, minlength=classes)
    class_start = np.append(0, np.cumsum((counts + 63) // 64))
    row_bits = np.empty(len(labels), dtype=np.int64)
    padding = np.repeat(64 * class_start[:-1] - (np.cumsum(counts) - counts), counts)
    row_bits[labels.argsort(kind="stable")] = np.arange(len(labels)) + padding
    nodes = np.zeros((int((sizes + 2).sum()), class_start[-1]), dtype=np.uint64)
    rows = bitmap_of(row_bits, class_start[-1])
    bitmaps = Bitmaps(nodes, np.cumsum(sizes + 2) - (sizes + 2), sizes, rows, class_start)
    fill_nodes(bitmaps, codes.astype(np.int32, copy=False), row_bits)
    return bitmaps, row_bits


def bitmap_of(row_bits: Ints, words: int) -> Words:
    bits = np.zeros(64 * words, dtype=np.bool_)
    bits[row_bits] = True
    return np.packbits(bits, bitorder="little").view(np.uint64)


def _ordered_coding(values: Floats, cuts: Floats | None, most_codes: int) -> Coding:
    present = np.sort(values[~np.isnan(values)])
    if cuts is not None:
        # A cut with no row between it and the last would only add an empty code.
        rows_below, places = np.unique(np.searchsorted(present, cuts, side="right"), return_index=True)
        edges = cuts[places[(rows_below > 0) & (rows_below < len(present))]]
    else:
        edges = present[:-1][present[:-1] != present[1:]]
        if len(edges) >= most_codes:
            edges = np.unique(present[np.arange(1, most_codes) * len(present) // most_codes - 1])
            edges = edges[edges < present[-1]]
    return Coding(len(edges) + 1, edges=edges)


def _nominal_coding(examples: Examples, values: Floats, legal: int, most_groups: int | None) -> Coding:
    present = ~np.isnan(values)
    indexes = values[present].astype(np.intp)
    used = np.flatnonzero(np.bincount(indexes, minlength=legal))
    groups = np.full(legal, -1)
    if most_groups is None or len(used) <= most_groups:
        groups[used] = np.arange(len(used))
        return Coding(max(len(used), 1), groups=groups)
    classes = len(examples.target.rows)
    counts = np.bincount(indexes * classes + examples.labels[present], minlength=legal * classes).reshape(legal, -1)
    groups[used] = _alike_groups(counts[used], most_groups)
    return Coding(int(groups.max()) + 1, groups=groups)


def _alike_groups(counts: Ints, most_groups: int) -> Ints:
    """A group for each value, given its rows of each class: one for a main class and a like share of it."""
    main, purity = counts.argmax(axis=1), counts.max(axis=1) / counts.sum(axis=1)
    mains, main_rank = np.unique(main, return_inverse=True)
    steps = max(most_groups // len(mains), 1)
    purity_step = np.minimum((purity * steps).astype(np.intp), steps - 1)
    return np.unique((main_rank * steps + purity_step) % most_groups, return_inverse=True)[1]
