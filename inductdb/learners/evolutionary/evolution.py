"""The evolution of one rule, for HIDER and for DQ. HIDER's individuals simply have no angles."""

import math

from inductdb.arrays import Floats, Words
from inductdb.ees.index import Ees
from inductdb.jit import ALL, as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.fitness import Scoring, evaluate
from inductdb.learners.evolutionary.population import (
    BEST,
    BOTTOM,
    TOP,
    Population,
    TrainingData,
    clear_gene,
    copy_rule,
    new_population,
    training_data,
)
from inductdb.learners.evolutionary.rotation import Frame
from inductdb.learners.evolutionary.variation import cross, initialise, mutate, redraw_angle, select, widen
from inductdb.learners.options import HiderOptions
from inductdb.work import Work

_STEPS_BETWEEN_CHECKS = 5e7  # compiled code ignores Ctrl-C, so it returns to Python this often
_STEPS_PER_GENE = 20  # besides one for each word of rows
_DROP_CONDITION, _DROP_LOW, _DROP_HIGH = range(3)


def evolve(
    ees: Ees, frame: Frame, weights: Floats, scoring: Scoring, options: HiderOptions, random: Words, work: Work
) -> Population:
    """A population whose BEST individual is the best rule found."""
    data, attributes = training_data(ees, weights, random), len(ees.bins)
    angles = max(len(frame.attributes) - 1, 0)
    rules, children = (new_population(options.population, attributes, angles) for _ in range(2))
    steps_per_generation = options.population * (attributes + 1) * (ees.n_words + _STEPS_PER_GENE)
    batch = max(int(_STEPS_BETWEEN_CHECKS / steps_per_generation), 1)
    for start in range(0, options.generations, batch):
        work.check()
        stop = min(start + batch, options.generations)
        _run_generations(data, frame, scoring, rules, children, start, stop, options.generations, options.mutation)
    return rules


@kernel
def _run_generations(
    data: TrainingData,
    frame: Frame,
    scoring: Scoring,
    rules: Population,
    children: Population,
    start: int,
    stop: int,
    generations: int,
    mutation: float,
) -> None:
    """Each generation holds the best individual unchanged, then copies of selected ones, and then crosses."""
    size, random, best = len(rules.label), data.random, as_int64(BEST)
    last_copy = int(size * tuning.COPIED_SHARE)
    for generation in range(start, stop):
        for child in range(size):
            changed = True
            if generation == 0:
                initialise(data, children, child)
            elif child > last_copy:
                cross(data, rules, select(random, rules), select(random, rules), children, child)
            else:
                copy_rule(rules, best if child == best else select(random, rules), children, child)
                changed = False
            if generation > 0 and child != best and uniform(random) < mutation:
                mutate(data, children, child)
                changed = True
            if changed:
                evaluate(data, frame, scoring, children, child)
        # The children replace their parents, with the fittest first.
        fittest = best
        for rule in range(size):
            copy_rule(children, rule, rules, rule)
            if rules.fitness[rule] > rules.fitness[fittest]:
                fittest = rule
        copy_rule(children, best, rules, fittest)
        copy_rule(children, fittest, rules, best)
        if rules.angle.shape[1] and uniform(random) * generations < generation:  # ever more often
            _climb(data, frame, scoring, rules, children)
    if stop == generations:
        _prune(data, frame, scoring, rules, children)


@inlined
def _climb(data: TrainingData, frame: Frame, scoring: Scoring, rules: Population, trials: Population) -> None:
    """Hill-climbing of the best rule: some turns each way of one angle, each with a nudge of a bound in its plane."""
    best, axis = as_int64(BEST), random_below(data.random, rules.angle.shape[1])
    angle = rules.angle[best, axis]
    for attempt in range(2 * tuning.CLIMB_TURNS):
        turns = attempt - tuning.CLIMB_TURNS
        if turns >= 0:
            turns += 1  # never none
        copy_rule(rules, best, trials, best)
        if trials.angle[best, axis] == 0:
            redraw_angle(data.random, trials, best, axis)  # for a partner
        trials.angle[best, axis] = angle + turns * math.pi / tuning.CLIMB_STEPS_PER_HALF_TURN
        nudged = frame.attributes[axis if attempt % 2 else trials.partner[best, axis]]
        widen(data.random, trials, best, nudged, 2 * tuning.CLIMB_NUDGE * uniform(data.random) - tuning.CLIMB_NUDGE)
        evaluate(data, frame, scoring, trials, best)
        if trials.fitness[best] > rules.fitness[best]:
            copy_rule(trials, best, rules, best)


@inlined
def _prune(data: TrainingData, frame: Frame, scoring: Scoring, rules: Population, trials: Population) -> None:
    """Drop the best rule's conditions and bounds, the least useful first, for as long as its fitness rises."""
    best, trial, leader = as_int64(BEST), as_int64(0), as_int64(1)
    while True:
        copy_rule(rules, best, trials, leader)
        for attribute in range(len(data.nominal)):
            is_open = rules.low[best, attribute] == BOTTOM and rules.high[best, attribute] == TOP
            if is_open and rules.bits[best, attribute] == ALL:
                continue
            for drop in (_DROP_CONDITION, _DROP_LOW, _DROP_HIGH):
                copy_rule(rules, best, trials, trial)
                if drop == _DROP_CONDITION:
                    clear_gene(trials, trial, attribute)
                elif drop == _DROP_LOW:
                    trials.low[trial, attribute] = BOTTOM
                else:
                    trials.high[trial, attribute] = TOP
                evaluate(data, frame, scoring, trials, trial)
                if trials.fitness[trial] > trials.fitness[leader]:
                    copy_rule(trials, trial, trials, leader)
        if trials.fitness[leader] <= rules.fitness[best]:
            return
        copy_rule(trials, leader, rules, best)
