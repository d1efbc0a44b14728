"""From the covers of all classes to one ordered list."""

import math
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.index import Ees
from inductdb.learners.aq import tuning
from inductdb.learners.options import AqOptions
from inductdb.search.selectors import Selector


class Rule(NamedTuple):
    label: int
    selectors: list[Selector]
    rows: Words


def ranked(rules: list[Rule], ees: Ees, options: AqOptions) -> list[Rule]:
    """The surest rule first, so that it wins where two overlap; and only those that earn their place."""
    rules = sorted(rules, key=lambda rule: -_laplace_accuracy(rule, ees))
    room = (options.max_rules or limits.RULES) - 1
    if options.mode == "theory":
        return rules[:room]
    return _trimmed(_pruned(rules, ees), room, ees)


def bitmap_totals(rows: Words, ees: Ees) -> Floats:
    """What the rows of each class in a bitmap count for."""
    weights = ees.dataset.class_weights
    return np.bincount(_word_labels(ees), np.bitwise_count(rows), len(weights)) * weights


def _laplace_accuracy(rule: Rule, ees: Ees) -> float:
    totals = bitmap_totals(rule.rows, ees)
    return float((totals[rule.label] + 1) / (totals.sum() + 2))


def _pruned(rules: list[Rule], ees: Ees) -> list[Rule]:
    """Without the rules that set too few rows right for their length, the least sure being tried first."""
    correct = _correct(rules, ees)
    for rule in reversed(rules):
        others = _without(rule, rules)
        correct_without = _correct(others, ees)
        if correct - correct_without < tuning.ROWS_PER_CONDITION * len(rule.selectors):
            rules, correct = others, correct_without
    return rules


def _trimmed(rules: list[Rule], room: int, ees: Ees) -> list[Rule]:
    """At most `room` rules. Those that would be missed least go, a batch at a time."""
    while len(rules) > room:
        least_missed = sorted(rules, key=lambda rule: -_correct(_without(rule, rules), ees))
        for rule in least_missed[: math.ceil(tuning.TRIMMED_SHARE * (len(rules) - room))]:
            rules = _without(rule, rules)
    return rules


def _without(rule: Rule, rules: list[Rule]) -> list[Rule]:
    return [each for each in rules if each is not rule]


def _correct(rules: list[Rule], ees: Ees) -> float:
    """The weight of the rows that some ordered rules and an ELSE get right."""
    covers = np.array([~ees.bitmaps.all_rows, *(rule.rows for rule in rules)])  # the first holds the bits of no row
    taken_so_far = np.bitwise_or.accumulate(covers)
    taken = covers[1:] & ~taken_so_far[:-1]
    is_own_class = _word_labels(ees) == np.array([rule.label for rule in rules], dtype=np.int64)[:, None]
    right = np.bitwise_or.reduce(np.where(is_own_class, taken, np.uint64(0)))
    return float(bitmap_totals(right, ees).sum() + bitmap_totals(~taken_so_far[-1], ees).max())


def _word_labels(ees: Ees) -> Ints:
    """The class whose rows each word of a bitmap holds."""
    return np.repeat(np.arange(len(ees.dataset.class_weights)), np.diff(ees.bitmaps.class_start))
