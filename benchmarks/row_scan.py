"""The baseline for the index: rules are tested row by row, and a row is left at the first test that it fails."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Ints, Mask
from inductdb.ees.index import Ees
from inductdb.jit import kernel
from inductdb.search.binned_tests import BinnedTest, bin_mask


class ScanRules(NamedTuple):
    tests: Ints  # (n_tests, 2): each test's attribute, and where its elements of `passes` begin
    rule_start: Ints  # (n_rules + 1,): the first test of each rule, and then n_tests
    passes: Mask  # for one test after another, whether each bin of its attribute passes


def scan_rules(ees: Ees, rules: Sequence[Sequence[BinnedTest]]) -> ScanRules:
    tests = [test for rule in rules for test in rule]
    masks = [bin_mask(ees, test) for test in tests]
    offsets = np.cumsum([0, *map(len, masks)])[:-1]
    return ScanRules(
        tests=np.column_stack([[test.attribute for test in tests], offsets]).astype(np.uint32),
        rule_start=np.cumsum([0, *map(len, rules)]),
        passes=np.concatenate(masks),
    )


def scan_rows(ees: Ees) -> Ints:
    """Return the bins in shape (n_rows, n_attributes). They are unsigned, so indexing needs no check for negatives."""
    return np.ascontiguousarray(ees.binned.T, dtype=np.uint16)


@kernel
def scan_counts(rows: Ints, labels: Ints, rules: ScanRules, counts: Ints) -> None:
    """Add to `counts`, of shape (n_rules, n_classes), the rows of each class that each rule covers.

    `rows` comes from `scan_rows`, and `labels` has shape (n_rows,).
    """
    for rule in range(len(counts)):
        tests = rules.tests[rules.rule_start[rule] : rules.rule_start[rule + 1]]
        for row in range(len(rows)):
            for test in range(len(tests)):
                attribute, offset = tests[test, 0], tests[test, 1]
                if not rules.passes[offset + rows[row, attribute]]:
                    break
            else:
                counts[rule, labels[row]] += 1
