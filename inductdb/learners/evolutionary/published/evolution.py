"""The papers' genetic algorithm for one rule: elitism, the roulette wheel, and DQ's hill-climbing of the best."""

import math

import numpy as np

from inductdb.arrays import Floats, Mask, Words
from inductdb.ees.bitmaps import unpack
from inductdb.ees.dataset import Dataset
from inductdb.jit import as_int64, inlined, kernel, random_below, uniform
from inductdb.learners.evolutionary.published import tuning
from inductdb.learners.evolutionary.published.fitness import evaluate
from inductdb.learners.evolutionary.published.population import (
    BEST,
    PublishedPopulation,
    bisect_right,
    copy_individual,
    new_population,
)
from inductdb.learners.evolutionary.published.space import GeneSpace, ScaledData, scale_data
from inductdb.learners.evolutionary.published.variation import cross, initialise, mutate, widen
from inductdb.learners.options import HiderOptions
from inductdb.work import Work

# Compiled code ignores Ctrl-C, so it returns to Python after about this many steps. Evaluating a gene takes one step
# for each word of a bitmap, or for each row if its axis is rotated, plus _STEPS_PER_GENE.
_STEPS_BETWEEN_CHECKS = 5e7
_STEPS_PER_GENE = 20


def evolve(
    space: GeneSpace, dataset: Dataset, options: HiderOptions, random: Words, work: Work
) -> tuple[PublishedPopulation, Mask]:
    """Return the last generation, and the rows that its individual BEST covers."""
    data, wheel = scale_data(space, dataset), np.zeros(options.population)
    population, children = (new_population(options.population, space) for _ in range(2))
    evaluations_per_generation = options.population + 2 * tuning.CLIMB_STEPS * space.n_rotated
    index_steps = (len(data.spans) + 1) * (len(data.covered) + _STEPS_PER_GENE)
    steps_per_evaluation = index_steps + space.n_rotated * len(data.carried)
    batch_size = max(int(_STEPS_BETWEEN_CHECKS / evaluations_per_generation / steps_per_evaluation), 1)
    for start in range(0, options.generations, batch_size):
        work.check()
        batch = start, min(start + batch_size, options.generations), options.generations
        _run_generations(data, random, population, children, wheel, float(options.rc), float(options.mutation), batch)
    return population, unpack(data.covered)[data.row_bits]


@kernel
def _run_generations(
    data: ScaledData,
    random: Words,
    population: PublishedPopulation,
    children: PublishedPopulation,
    wheel: Floats,
    rc: float,
    mutation_rate: float,
    batch: tuple[int, int, int],
) -> None:
    """Advance `population` through a batch of generations, and leave the best individual's rows in `data.covered`.

    Each generation holds the best individual unchanged, then copies of selected individuals, and then crossovers.

    random : shape (1,)
        The state of the random number generator.
    children
        Scratch of the same size as `population`.
    wheel : shape (size,)
        The running total of the population's fitness. It carries over from one batch to the next.
    batch
        The first generation to run, the one after the last, and the number of generations in the whole evolution.
    """
    start, stop, n_generations = batch
    size, best = len(population.label), as_int64(BEST)
    for generation in range(start, stop):
        for child in range(size):
            changed = True
            if generation == 0:
                initialise(data, random, children, child)
            elif child > size * tuning.COPIED_SHARE:
                cross(data, random, population, _select(random, wheel), _select(random, wheel), children, child)
            else:
                parent = best if child == best else _select(random, wheel)
                copy_individual(population, parent, children, child)
                changed = False
            if generation > 0 and child != best and uniform(random) < mutation_rate:
                mutate(data, random, children, child)
                changed = True
            if changed:
                evaluate(data, rc, children, child)
        _replace_parents(population, children)
        _climb_best(data, random, rc, population, children, (generation + 1) / n_generations)
        total = 0.0
        for individual in range(size):
            total += population.fitness[individual]
            wheel[individual] = total
    evaluate(data, rc, population, best)


@inlined
def _select(random: Words, wheel: Floats) -> int:
    """Spin the roulette wheel, which picks an individual with a probability in proportion to its fitness."""
    return min(bisect_right(wheel, uniform(random) * wheel[-1]), len(wheel) - 1)


@inlined
def _replace_parents(population: PublishedPopulation, children: PublishedPopulation) -> None:
    """Copy the children into the population. The fittest swaps positions with the first."""
    best = fittest = as_int64(BEST)
    for child in range(len(children.label)):
        if children.fitness[child] > children.fitness[fittest]:
            fittest = child
    for position in range(len(children.label)):
        source = position
        if position == best:
            source = fittest
        elif position == fittest:
            source = best
        copy_individual(children, source, population, position)


@inlined
def _climb_best(
    data: ScaledData,
    random: Words,
    rc: float,
    population: PublishedPopulation,
    trials: PublishedPopulation,
    probability: float,
) -> None:
    """Try steps each way on each angle of the best individual, each with some probability and with a bound widened."""
    best = as_int64(BEST)
    for plane in range(population.angle.shape[1]):
        angle = population.angle[best, plane]
        for steps in range(-tuning.CLIMB_STEPS, tuning.CLIMB_STEPS + 1):
            if steps and uniform(random) < probability:
                copy_individual(population, best, trials, best)
                trials.angle[best, plane] = angle + steps * math.pi / tuning.CLIMB_STEPS_PER_HALF_TURN
                widen(data, random, trials, best, plane + random_below(random, 2))
                evaluate(data, rc, trials, best)
                if trials.fitness[best] > population.fitness[best]:
                    copy_individual(trials, best, population, best)
