"""One search, from an empty list to a cold one. It needs only arrays, so it can run on another machine."""

from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.ees.examples import Ints, Words
from inductdb.learners.anneal.choosing import new_bench
from inductdb.learners.anneal.drafts import Ground
from inductdb.learners.anneal.lists import RuleList, new_list
from inductdb.learners.anneal.moves import APPENDING, PRUNING, SEARCHING, anneal
from inductdb.learners.options import AnnealOptions
from inductdb.work import Work

_MOST_TESTS = 32  # in a rule, unless max_conditions asks for more
_STAGES = 24
_HOT, _COLD = 2.5, 0.3
_MOVES, _MOVES_PER_RULE = 8000, 500
_STEPS_BETWEEN_CHECKS = 3e7  # compiled code ignores Ctrl-C, so it returns to Python this often
_PRUNING_DISCOUNT = 0.6


class Found(NamedTuple):
    score: float  # on the real rows
    price: float  # the part of the score that states the rules
    tests: list[Ints]  # of each rule
    labels: list[int]  # of each rule, and of the ELSE


def search(ground: Ground, real: Ground, options: AnnealOptions, effort: float, random: Words, work: Work) -> Found:
    """Anneal on one ground. If that holds a teacher's rows, then drop what the real rows do not bear out."""
    rows, words = int(ground.class_counts.sum()), len(ground.bitmaps.rows)
    most_rules = min(options.max_rules or limits.RULES, rows)
    most_tests = min(options.max_conditions or _MOST_TESTS, len(ground.nominal))
    rules = new_list(ground, most_rules, most_tests)
    bench = new_bench(ground, rules, random)
    hot = _HOT * max(int(real.class_counts.sum()) / 1000, 1) ** 0.3
    for temperature in [*np.geomspace(hot, _COLD, _STAGES - 2).tolist(), _COLD / 3, 0.0]:
        size = int(rules.size[0])
        moves = int(effort * options.effort * (_MOVES + _MOVES_PER_RULE * max(size, len(ground.weights))) / _STAGES) + 1
        stride = int(_STEPS_BETWEEN_CHECKS / (words * (size + len(ground.nominal)))) + 1
        for done in range(0, moves, stride):
            work.check()
            anneal(ground, rules, bench, SEARCHING, min(stride, moves - done), temperature)
    if rows == real.class_counts.sum():
        return _found(rules, 1.0)
    lenient = real._replace(
        test_price=_PRUNING_DISCOUNT * real.test_price, rule_price=_PRUNING_DISCOUNT * real.rule_price
    )
    taught, rules = rules, new_list(real, most_rules, most_tests)
    for slot in taught.order[: taught.size[0] - 1]:
        draft = rules.order[rules.size[0]]
        rules.tests[draft], rules.lengths[draft] = taught.tests[slot], taught.lengths[slot]
        anneal(lenient, rules, bench, APPENDING, 1, 1e100)
    anneal(lenient, rules, bench, PRUNING, 20 * int(rules.size[0]), 0.0)
    return _found(rules, _PRUNING_DISCOUNT)


def _found(rules: RuleList, discount: float) -> Found:
    slots = rules.order[: rules.size[0]]
    price = float(rules.prices[slots].sum()) / discount
    score = float(rules.scores[slots].sum()) + (1 - discount) * price
    return Found(
        score, price, [rules.tests[slot, : rules.lengths[slot]] for slot in slots[:-1]], rules.labels[slots].tolist()
    )
