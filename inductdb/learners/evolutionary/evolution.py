"""The genetic algorithm that finds one rule, for HIDER and for DQ. HIDER's individuals simply have no angles."""

import math

from inductdb.arrays import Floats, Words
from inductdb.ees.index import Ees
from inductdb.jit import ALL, as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.evolutionary import tuning
from inductdb.learners.evolutionary.fitness import FitnessSettings, evaluate
from inductdb.learners.evolutionary.population import (
    BEST,
    MAX_BOUND,
    MIN_BOUND,
    EvolutionData,
    Population,
    clear_gene,
    copy_individual,
    evolution_data,
    new_population,
)
from inductdb.learners.evolutionary.rotation import Rotation
from inductdb.learners.evolutionary.variation import cross, initialise, mutate, redraw_angle, select, widen
from inductdb.learners.options import HiderOptions
from inductdb.work import Work

# Compiled code ignores Ctrl-C, so it returns to Python after about this many steps. Evaluating a gene takes one step
# for each word of a bitmap, plus _STEPS_PER_GENE.
_STEPS_BETWEEN_CHECKS = 5e7
_STEPS_PER_GENE = 20

_DROP_CONDITION, _DROP_LOW, _DROP_HIGH = range(3)


def evolve(
    ees: Ees,
    rotation: Rotation,
    class_weights: Floats,
    settings: FitnessSettings,
    options: HiderOptions,
    random: Words,
    work: Work,
) -> Population:
    """Return the last generation. Its individual BEST is the best rule found."""
    data, n_attributes = evolution_data(ees, class_weights, random), len(ees.bins)
    n_angles = max(len(rotation.attributes) - 1, 0)
    population, children = (new_population(options.population, n_attributes, n_angles) for _ in range(2))
    steps_per_generation = options.population * (n_attributes + 1) * (ees.n_words + _STEPS_PER_GENE)
    batch_size = max(int(_STEPS_BETWEEN_CHECKS / steps_per_generation), 1)
    n_generations = options.generations
    for start in range(0, n_generations, batch_size):
        work.check()
        stop = min(start + batch_size, n_generations)
        _run_generations(data, rotation, settings, population, children, start, stop, n_generations, options.mutation)
    return population


@kernel
def _run_generations(
    data: EvolutionData,
    rotation: Rotation,
    settings: FitnessSettings,
    population: Population,
    children: Population,
    start: int,
    stop: int,
    n_generations: int,
    mutation_rate: float,
) -> None:
    """Advance `population` through the generations from `start` up to `stop`. `children` is scratch of the same size.

    Each generation holds the best individual unchanged, then copies of selected individuals, and then crossovers.
    """
    size, random, best = len(population.label), data.random, as_int64(BEST)
    last_copy = int(size * tuning.COPIED_SHARE)
    for generation in range(start, stop):
        for child in range(size):
            changed = True
            if generation == 0:
                initialise(data, children, child)
            elif child > last_copy:
                cross(data, population, select(random, population), select(random, population), children, child)
            else:
                parent = best if child == best else select(random, population)
                copy_individual(population, parent, children, child)
                changed = False
            if generation > 0 and child != best and uniform(random) < mutation_rate:
                mutate(data, children, child)
                changed = True
            if changed:
                evaluate(data, rotation, settings, children, child)
        # The children replace their parents, and the fittest swaps positions with the first.
        fittest = best
        for child in range(size):
            copy_individual(children, child, population, child)
            if population.fitness[child] > population.fitness[fittest]:
                fittest = child
        copy_individual(children, best, population, fittest)
        copy_individual(children, fittest, population, best)
        # DQ climbs with a probability that rises from 0 in the first generation to nearly 1 in the last.
        if population.angle.shape[1] and uniform(random) * n_generations < generation:
            _climb_best(data, rotation, settings, population, children)
    if stop == n_generations:
        _prune_best(data, rotation, settings, population, children)


@inlined
def _climb_best(
    data: EvolutionData, rotation: Rotation, settings: FitnessSettings, population: Population, trials: Population
) -> None:
    """Hill-climb the best individual: try steps each way on one angle, each with a nudge of a bound in its plane."""
    best, axis = as_int64(BEST), random_below(data.random, population.angle.shape[1])
    angle = population.angle[best, axis]
    for attempt in range(2 * tuning.CLIMB_STEPS):
        steps = attempt - tuning.CLIMB_STEPS
        if steps >= 0:
            steps += 1  # this skips 0
        copy_individual(population, best, trials, best)
        if trials.angle[best, axis] == 0:
            redraw_angle(data.random, trials, best, axis)  # an axis that is not rotated yet needs a partner
        trials.angle[best, axis] = angle + steps * math.pi / tuning.CLIMB_STEPS_PER_HALF_TURN
        nudged_attribute = rotation.attributes[axis if attempt % 2 else trials.partner[best, axis]]
        nudge = 2 * tuning.CLIMB_NUDGE * uniform(data.random) - tuning.CLIMB_NUDGE
        widen(data.random, trials, best, nudged_attribute, nudge)
        evaluate(data, rotation, settings, trials, best)
        if trials.fitness[best] > population.fitness[best]:
            copy_individual(trials, best, population, best)


@inlined
def _prune_best(
    data: EvolutionData, rotation: Rotation, settings: FitnessSettings, population: Population, trials: Population
) -> None:
    """Repeatedly drop the best individual's least useful condition or bound, for as long as its fitness rises."""
    best = as_int64(BEST)
    trial, best_trial = as_int64(0), as_int64(1)  # positions in `trials`
    while True:
        copy_individual(population, best, trials, best_trial)
        for attribute in range(len(data.nominal)):
            is_unbounded = (
                population.low[best, attribute] == MIN_BOUND and population.high[best, attribute] == MAX_BOUND
            )
            if is_unbounded and population.bits[best, attribute] == ALL:
                continue
            for drop in (_DROP_CONDITION, _DROP_LOW, _DROP_HIGH):
                copy_individual(population, best, trials, trial)
                if drop == _DROP_CONDITION:
                    clear_gene(trials, trial, attribute)
                elif drop == _DROP_LOW:
                    trials.low[trial, attribute] = MIN_BOUND
                else:
                    trials.high[trial, attribute] = MAX_BOUND
                evaluate(data, rotation, settings, trials, trial)
                if trials.fitness[trial] > trials.fitness[best_trial]:
                    copy_individual(trials, trial, trials, best_trial)
        if trials.fitness[best_trial] <= population.fitness[best]:
            return
        copy_individual(trials, best_trial, population, best)
