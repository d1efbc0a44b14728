"""One chain of moves, from an empty list to a cold one. It needs only arrays, so it can run on another machine."""

from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Ints, Words
from inductdb.ees.sampling import random_keys
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.moves import APPENDING, PRUNING, SEARCHING, anneal
from inductdb.learners.anneal.state import RuleList, Scratch, new_list, new_scratch
from inductdb.learners.anneal.training import CLASS_LOSS, TrainingData
from inductdb.learners.options import AnnealOptions
from inductdb.work import Work

_STEPS_BETWEEN_CHECKS = 3e7  # compiled code ignores Ctrl-C, so it returns to Python this often
_ACCEPT_ALL = 1e100  # a temperature


class ChainResult(NamedTuple):
    score: float  # on the real rows
    price: float  # the part of the score that states the rules
    tests: list[Ints]  # of each rule
    answers: list[float]  # of each rule, and of the ELSE


def run_chains(
    plans: list[tuple[TrainingData, float]], real: TrainingData, options: AnnealOptions, work: Work
) -> list[ChainResult]:
    """Side by side, a chain for each pair of data and effort, with a seed of its own."""
    seeds = random_keys(len(plans), options.seed)
    jobs = [(data, real, options, effort, seeds[[at]]) for at, (data, effort) in enumerate(plans)]
    return work.map(run_chain, jobs)


def best_chain(data: TrainingData, chains: int, effort: float, options: AnnealOptions, work: Work) -> ChainResult:
    return min(run_chains([(data, effort)] * chains, data, options, work), key=lambda result: result.score)


def run_chain(
    data: TrainingData, real: TrainingData, options: AnnealOptions, effort: float, random: Words, work: Work
) -> ChainResult:
    """Anneal on some data. If that holds blends, then drop what the real rows do not bear out."""
    rows, real_rows = int(data.class_counts.sum()), int(real.class_counts.sum())
    max_rules = min(options.max_rules or limits.RULES, rows)
    max_tests = min(options.max_conditions or tuning.MAX_TESTS, len(data.nominal))
    rules = new_list(data, max_rules, max_tests)
    scratch = new_scratch(data, rules, random)
    for temperature in _temperatures(data.hot):
        _run_stage(data, rules, scratch, effort * options.effort, temperature, work)
    if rows == real_rows:
        return _result(rules, discount=1.0)
    pruned = new_list(real, max_rules, max_tests)
    _prune_into(pruned, rules, real, scratch)
    return _result(pruned, tuning.PRUNING_DISCOUNT)


def _temperatures(hot: float) -> list[float]:
    quench = [tuning.COLD / tuning.QUENCH_DIVISOR, 0.0]
    return [*np.geomspace(hot, tuning.COLD, tuning.STAGES - len(quench)).tolist(), *quench]


def _run_stage(
    data: TrainingData, rules: RuleList, scratch: Scratch, effort: float, temperature: float, work: Work
) -> None:
    size = int(rules.size[0])
    expected_rules = max(size, len(data.class_counts)) if data.loss == CLASS_LOSS else size
    moves = int(effort * (tuning.MOVES + tuning.MOVES_PER_RULE * expected_rules) / tuning.STAGES) + 1
    steps_per_move = len(data.bitmaps.all_rows) * (size + len(data.nominal))
    batch = int(_STEPS_BETWEEN_CHECKS / steps_per_move) + 1
    for done in range(0, moves, batch):
        work.check()
        anneal(data, rules, scratch, SEARCHING, min(batch, moves - done), temperature)


def _prune_into(rules: RuleList, distilled: RuleList, real: TrainingData, scratch: Scratch) -> None:
    """Fill an empty list on the real rows with the distilled rules, less the tests and rules that do not pay there."""
    discount = tuning.PRUNING_DISCOUNT
    lenient = real._replace(test_price=discount * real.test_price, rule_price=discount * real.rule_price)
    for slot in distilled.order[: distilled.size[0] - 1]:
        draft = rules.order[rules.size[0]]
        rules.tests[draft], rules.lengths[draft] = distilled.tests[slot], distilled.lengths[slot]
        anneal(lenient, rules, scratch, APPENDING, 1, _ACCEPT_ALL)
    anneal(lenient, rules, scratch, PRUNING, tuning.PRUNING_MOVES_PER_RULE * int(rules.size[0]), 0.0)


def _result(rules: RuleList, discount: float) -> ChainResult:
    """A list whose prices were discounted, scored at full prices."""
    slots = rules.order[: rules.size[0]]
    price = float(rules.prices[slots].sum()) / discount
    score = float(rules.scores[slots].sum()) + (1 - discount) * price
    tests = [rules.tests[slot, : rules.lengths[slot]] for slot in slots[:-1]]
    return ChainResult(score, price, tests, rules.answers[slots].tolist())
