"""Joining the rules of all classes into one ordered list."""

import math
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Floats, Ints, Words
from inductdb.ees.index import Ees
from inductdb.learners.aq import tuning
from inductdb.learners.options import AqOptions
from inductdb.search.selectors import Selector


class CoverRule(NamedTuple):
    """One rule of the cover of a class."""

    label: int
    selectors: list[Selector]
    rows: Words  # (n_words,): the bitmap of the rows that it covers


def order_rules(rules: list[CoverRule], ees: Ees, options: AqOptions) -> list[CoverRule]:
    """Return the rules to keep. The most accurate comes first, so that it wins where two overlap."""
    rules = sorted(rules, key=lambda rule: -_laplace_accuracy(rule, ees))
    max_rules = (options.max_rules or limits.RULES) - 1  # the last rule needs room too
    if options.mode == "theory":
        return rules[:max_rules]
    return _truncate(_prune(rules, ees), max_rules, ees)


def bitmap_totals(rows: Words, ees: Ees) -> Floats:
    """Return the total weight of each class among the rows of a bitmap."""
    weights = ees.dataset.class_weights
    return np.bincount(_word_labels(ees), np.bitwise_count(rows), len(weights)) * weights


def _laplace_accuracy(rule: CoverRule, ees: Ees) -> float:
    totals = bitmap_totals(rule.rows, ees)
    return float((totals[rule.label] + 1) / (totals.sum() + 2))


def _prune(rules: list[CoverRule], ees: Ees) -> list[CoverRule]:
    """Drop each rule that corrects too few rows for its length, trying the least accurate first."""
    correct = _correct_weight(rules, ees)
    for rule in reversed(rules):
        others = _without(rule, rules)
        correct_without = _correct_weight(others, ees)
        if correct - correct_without < tuning.ROWS_PER_CONDITION * len(rule.selectors):
            rules, correct = others, correct_without
    return rules


def _truncate(rules: list[CoverRule], max_rules: int, ees: Ees) -> list[CoverRule]:
    """Drop the rules whose loss costs least, a batch at a time, until at most `max_rules` remain."""
    while len(rules) > max_rules:
        least_useful_first = sorted(rules, key=lambda rule: -_correct_weight(_without(rule, rules), ees))
        batch_size = math.ceil(tuning.TRUNCATED_SHARE * (len(rules) - max_rules))
        for rule in least_useful_first[:batch_size]:
            rules = _without(rule, rules)
    return rules


def _without(dropped: CoverRule, rules: list[CoverRule]) -> list[CoverRule]:
    return [rule for rule in rules if rule is not dropped]


def _correct_weight(rules: list[CoverRule], ees: Ees) -> float:
    """Return the weight of the rows that an ordered list of rules, followed by an ELSE, classifies correctly."""
    padding = ~ees.bitmaps.all_rows  # bits that stand for no row must not reach the ELSE
    covers = np.array([padding, *(rule.rows for rule in rules)])
    covered_so_far = np.bitwise_or.accumulate(covers)
    first_matches = covers[1:] & ~covered_so_far[:-1]
    is_rules_class = _word_labels(ees) == np.array([rule.label for rule in rules], dtype=np.int64)[:, None]
    correct = np.bitwise_or.reduce(np.where(is_rules_class, first_matches, np.uint64(0)))
    return float(bitmap_totals(correct, ees).sum() + bitmap_totals(~covered_so_far[-1], ees).max())


def _word_labels(ees: Ees) -> Ints:
    """Return, for each word of a bitmap, the class whose rows it holds."""
    return np.repeat(np.arange(len(ees.dataset.class_weights)), np.diff(ees.bitmaps.class_start))
