"""Running chains. A chain needs only arrays, so it can run in another thread or on another machine."""

from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.arrays import Ints, Words
from inductdb.ees.index import Ees
from inductdb.ees.sampling import random_keys
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.moves import APPEND_MOVE, PRUNING_MOVES, SEARCH_MOVES, anneal
from inductdb.learners.anneal.packed_tests import unpack_test
from inductdb.learners.anneal.state import RuleList, Scratch, new_list, new_scratch
from inductdb.learners.options import AnnealOptions
from inductdb.search.binned_tests import to_selector
from inductdb.search.selectors import Selector
from inductdb.work import Work

_STEPS_BETWEEN_CHECKS = 3e7  # compiled code ignores Ctrl-C, so it returns to Python after about this many operations
_ACCEPT_ALL = 1e100  # a temperature


class ChainResult(NamedTuple):
    score: float  # without any synthetic rows
    penalty: float  # the part of the score that is for the rules' description length
    tests: list[Ints]  # the packed tests of each rule before the ELSE
    answers: list[float]  # of each rule, and last of the ELSE

    def selectors(self, ees: Ees) -> list[list[Selector]]:
        """Return the rules before the ELSE, each with its tests in the order of the columns."""
        conjunctions = (sorted(unpack_test(ees, test) for test in tests) for tests in self.tests)
        return [[to_selector(ees, test) for test in conjunction] for conjunction in conjunctions]


def run_chains(
    plans: list[tuple[ChainData, float]], real: ChainData, options: AnnealOptions, work: Work
) -> list[ChainResult]:
    """Run a chain for each pair of data and effort, side by side, each with a seed of its own."""
    seeds = random_keys(len(plans), options.seed)
    jobs = [(data, real, options, effort, seeds[[index]]) for index, (data, effort) in enumerate(plans)]
    return work.map(run_chain, jobs)


def best_chain(data: ChainData, n_chains: int, effort: float, options: AnnealOptions, work: Work) -> ChainResult:
    return min(run_chains([(data, effort)] * n_chains, data, options, work), key=lambda result: result.score)


def run_chain(
    data: ChainData, real: ChainData, options: AnnealOptions, effort: float, random: Words, work: Work
) -> ChainResult:
    """Anneal on some data. If that has synthetic rows, then prune the list on the `real` rows."""
    n_rows, n_real_rows = int(data.class_counts.sum()), int(real.class_counts.sum())
    max_rules = min(options.max_rules or limits.RULES, n_rows)
    max_tests = min(options.max_conditions or tuning.MAX_TESTS, len(data.nominal))
    rules = new_list(data, max_rules, max_tests)
    scratch = new_scratch(data, rules, random)
    for temperature in _cooling_schedule(data.start_temperature):
        _run_stage(data, rules, scratch, effort * options.effort, temperature, work)
    if n_rows == n_real_rows:
        return _result(rules, discount=1.0)
    pruned = new_list(real, max_rules, max_tests)
    _copy_and_prune(rules, pruned, real, scratch)
    return _result(pruned, tuning.PRUNING_DISCOUNT)


def _cooling_schedule(start: float) -> list[float]:
    """Return the temperature of each stage: a geometric fall, and then two stages that only polish."""
    quench = [tuning.END_TEMPERATURE / tuning.QUENCH_DIVISOR, 0.0]
    return [*np.geomspace(start, tuning.END_TEMPERATURE, tuning.STAGES - len(quench)).tolist(), *quench]


def _run_stage(
    data: ChainData, rules: RuleList, scratch: Scratch, effort: float, temperature: float, work: Work
) -> None:
    size = int(rules.size[0])
    expected_rules = size if data.uses_bands else max(size, len(data.class_counts))
    n_moves = int(effort * (tuning.MOVES + tuning.MOVES_PER_RULE * expected_rules) / tuning.STAGES) + 1
    steps_per_move = len(data.bitmaps.all_rows) * (size + len(data.nominal))
    batch = int(_STEPS_BETWEEN_CHECKS / steps_per_move) + 1
    for n_done in range(0, n_moves, batch):
        work.check()
        anneal(data, rules, scratch, SEARCH_MOVES, min(batch, n_moves - n_done), temperature)


def _copy_and_prune(source: RuleList, pruned: RuleList, real: ChainData, scratch: Scratch) -> None:
    """Copy rules into an empty list on the real rows, and drop the tests and rules that do not pay there.

    The penalties are discounted, since the synthetic rows have already given some evidence for each rule.
    """
    discount = tuning.PRUNING_DISCOUNT
    lenient = real._replace(penalty_weight=discount * real.penalty_weight, rule_penalty=discount * real.rule_penalty)
    for slot in source.order[: source.size[0] - 1]:
        proposal = pruned.order[pruned.size[0]]
        pruned.tests[proposal], pruned.n_tests[proposal] = source.tests[slot], source.n_tests[slot]
        anneal(lenient, pruned, scratch, APPEND_MOVE, 1, _ACCEPT_ALL)
    anneal(lenient, pruned, scratch, PRUNING_MOVES, tuning.PRUNING_MOVES_PER_RULE * int(pruned.size[0]), 0.0)


def _result(rules: RuleList, discount: float) -> ChainResult:
    """Return a list with its score at the full penalties, given the discount at which it was searched."""
    slots = rules.order[: rules.size[0]]
    penalty = float(rules.penalties[slots].sum()) / discount
    score = float(rules.scores[slots].sum()) + (1 - discount) * penalty
    tests = [rules.tests[slot, : rules.n_tests[slot]] for slot in slots[:-1]]
    return ChainResult(score, penalty, tests, rules.answers[slots].tolist())
