"""The evolution of one rule: elitism, the roulette wheel, and DQ's hill-climbing of the best."""

import math

import numpy as np

from inductdb.arrays import Floats, Mask, Words
from inductdb.ees.dataset import Dataset
from inductdb.jit import as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.fitness import evaluate
from inductdb.learners.evolutionary.published.individuals import BEST, Population, bisect, copy_rule, new_population
from inductdb.learners.evolutionary.published.space import Rows, Space, rows_of
from inductdb.learners.evolutionary.published.variation import cross, initialise, mutate, widen
from inductdb.learners.options import HiderOptions
from inductdb.work import Work

_STEPS_BETWEEN_CHECKS = 5e7  # compiled code ignores Ctrl-C, so it returns to Python this often
_STEPS_PER_GENE = 20  # besides one for each word of rows, or for each row that is turned


def evolve(space: Space, dataset: Dataset, options: HiderOptions, random: Words, work: Work) -> tuple[Population, Mask]:
    """The last generation, and the rows that its BEST individual covers."""
    rows, wheel = rows_of(space, dataset), np.zeros(options.population)
    rules, children = (new_population(options.population, space) for _ in range(2))
    evaluations = options.population + 2 * tuning.CLIMB_TURNS * space.turned
    steps = (len(rows.spans) + 1) * (len(rows.covered) + _STEPS_PER_GENE) + space.turned * len(rows.turning)
    batch = max(int(_STEPS_BETWEEN_CHECKS / evaluations / steps), 1)
    for start in range(0, options.generations, batch):
        work.check()
        span = start, min(start + batch, options.generations), options.generations
        _run_generations(rows, random, rules, children, wheel, float(options.rc), float(options.mutation), span)
    return rules, np.unpackbits(rows.covered.view(np.uint8), bitorder="little")[rows.row_bits] > 0


@kernel
def _run_generations(
    rows: Rows,
    random: Words,
    rules: Population,
    children: Population,
    wheel: Floats,
    rc: float,
    mutation: float,
    span: tuple[int, int, int],
) -> None:
    """Each generation holds the best individual unchanged, then copies of selected ones, and then crosses."""
    (start, stop, generations), size, best = span, len(rules.label), as_int64(BEST)
    for generation in range(start, stop):
        for child in range(size):
            changed = True
            if generation == 0:
                initialise(rows, random, children, child)
            elif child > size * tuning.COPIED_SHARE:
                cross(rows, random, rules, _spin(random, wheel), _spin(random, wheel), children, child)
            else:
                copy_rule(rules, best if child == best else _spin(random, wheel), children, child)
                changed = False
            if generation > 0 and child != best and uniform(random) < mutation:
                mutate(rows, random, children, child)
                changed = True
            if changed:
                evaluate(rows, rc, children, child)
        _replace(rules, children)
        _climb(rows, random, rc, rules, children, (generation + 1) / generations)
        total = 0.0
        for rule in range(size):
            total += rules.fitness[rule]
            wheel[rule] = total
    evaluate(rows, rc, rules, best)  # for its rows


@inlined
def _spin(random: Words, wheel: Floats) -> int:
    """The roulette wheel, which holds the running total of the fitness."""
    return min(bisect(wheel, uniform(random) * wheel[-1]), len(wheel) - 1)


@inlined
def _replace(rules: Population, children: Population) -> None:
    """The children take their parents' places, with the fittest first."""
    best = fittest = as_int64(BEST)
    for child in range(len(children.label)):
        if children.fitness[child] > children.fitness[fittest]:
            fittest = child
    for rule in range(len(children.label)):
        copy_rule(children, fittest if rule == best else best if rule == fittest else rule, rules, rule)


@inlined
def _climb(rows: Rows, random: Words, rc: float, rules: Population, trials: Population, progress: float) -> None:
    """Try turns each way on each angle of the best, each with one bound widened. Few are tried early, and all last."""
    best = as_int64(BEST)
    for plane in range(rules.angle.shape[1]):
        angle = rules.angle[best, plane]
        for turns in range(-tuning.CLIMB_TURNS, tuning.CLIMB_TURNS + 1):
            if turns and uniform(random) < progress:
                copy_rule(rules, best, trials, best)
                trials.angle[best, plane] = angle + turns * math.pi / tuning.CLIMB_STEPS_PER_HALF_TURN
                widen(rows, random, trials, best, plane + random_below(random, 2))
                evaluate(rows, rc, trials, best)
                if trials.fitness[best] > rules.fitness[best]:
                    copy_rule(trials, best, rules, best)
