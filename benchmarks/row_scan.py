"""The EES's twin: rules evaluated row by row, leaving each row at its first failed test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inductdb.arrays import Ints, Mask
from inductdb.ees.index import CodedRule, Ees
from inductdb.jit import kernel


class ScanRules(NamedTuple):
    tests: Ints  # an attribute, and where its verdicts begin
    rule_start: Ints
    verdicts: Mask


def scan_rules(rules: Sequence[CodedRule]) -> ScanRules:
    masks = [allowed for rule in rules for allowed in rule.values()]
    offsets = np.cumsum([0, *map(len, masks)])[:-1]
    attributes = [attribute for rule in rules for attribute in rule]
    tests = np.column_stack([attributes, offsets]).astype(np.uint32)
    return ScanRules(tests, np.cumsum([0, *map(len, rules)]), np.concatenate([*masks, [False]]))


def scan_rows(ees: Ees) -> Ints:
    """The codes row by row, unsigned so that indexing with them needs no check for negatives."""
    return np.ascontiguousarray(ees.binned.T, dtype=np.uint16)


@kernel
def scan_counts(rows: Ints, labels: Ints, rules: ScanRules, counts: Ints) -> None:
    for rule in range(len(counts)):
        tests = rules.tests[rules.rule_start[rule] : rules.rule_start[rule + 1]]
        for row in range(len(rows)):
            for test in range(len(tests)):
                if not rules.verdicts[tests[test, 1] + rows[row, tests[test, 0]]]:
                    break
            else:
                counts[rule, labels[row]] += 1


def scan(ees: Ees, rules: Sequence[CodedRule]) -> Ints:
    counts = np.zeros((len(rules), len(ees.dataset.target.rows)), dtype=np.int64)
    scan_counts(scan_rows(ees), ees.dataset.labels, scan_rules(rules), counts)
    return counts
