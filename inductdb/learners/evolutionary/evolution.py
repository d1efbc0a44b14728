"""The evolution of one rule, for HIDER and for DQ. HIDER's individuals simply have no angles."""

import math
from typing import NamedTuple

from inductdb.ees.bitmaps import count_class, cover
from inductdb.ees.examples import Floats, Words
from inductdb.ees.index import Ees
from inductdb.ees.jit import ONE, below, helper, inlined, kernel, random_bits, uniform, whole
from inductdb.learners.evolutionary.genes import (
    BOTTOM,
    TOP,
    Habitat,
    Population,
    add_spans,
    clear_gene,
    copy_rule,
    flip_value,
    new_habitat,
    new_population,
    seed_gene,
)
from inductdb.learners.evolutionary.rotation import Frame, keep_inside, turn
from inductdb.learners.options import HiderOptions
from inductdb.work import Work

_STEPS_BETWEEN_CHECKS = 5e7  # compiled code ignores Ctrl-C, so it returns to Python this often
_FIRST_CONDITIONS = 4  # of a new individual, on average
_MUTATED = 0.5  # the share of individuals; the next two are shares of what mutations are left
_CLEARED, _REDRAWN = 0.2, 0.3


class Scoring(NamedTuple):
    ratio: bool  # DQ's published fitness, in place of goals less errors
    error_costs: Floats  # in goals, for a rule of each class
    rc: float
    condition_cost: float
    term_cost: float  # of each term of a sum but the first
    max_conditions: int


def fittest(
    ees: Ees, frame: Frame, weights: Floats, scoring: Scoring, options: HiderOptions, random: Words, work: Work
) -> Population:
    """A population whose first individual is the best rule found."""
    habitat, attributes = new_habitat(ees, weights, random), len(ees.codings)
    angles = max(len(frame.attributes) - 1, 0)
    rules, spare = (new_population(options.population, attributes, angles) for _ in range(2))
    stride = max(int(_STEPS_BETWEEN_CHECKS / (options.population * (attributes + 1) * (ees.words + 20))), 1)
    for done in range(0, options.generations, stride):
        work.check()
        stop = min(done + stride, options.generations)
        _evolve(habitat, frame, scoring, rules, spare, done, stop, options.generations)
    return rules


@kernel
def _evolve(
    habitat: Habitat,
    frame: Frame,
    scoring: Scoring,
    rules: Population,
    children: Population,
    start: int,
    stop: int,
    generations: int,
) -> None:
    size = len(rules.label)
    first = whole(0)
    for generation in range(start, stop):
        for child in range(size):
            changed = generation == 0 or child > size // 2
            if generation == 0:
                _seed(habitat, children, child)
            elif changed:
                _cross(habitat, rules, _spin(habitat, rules), _spin(habitat, rules), children, child)
            else:
                copy_rule(rules, _spin(habitat, rules) if child else first, children, child)
            if generation and child and uniform(habitat.random) < _MUTATED:
                _mutate(habitat, children, child)
                changed = True
            if changed:
                _evaluate(habitat, frame, scoring, children, child)
        best = first
        for rule in range(size):
            copy_rule(children, rule, rules, rule)
            if rules.fitness[rule] > rules.fitness[best]:
                best = rule
        copy_rule(children, first, rules, best)
        copy_rule(children, best, rules, first)
        if rules.angle.shape[1] and uniform(habitat.random) * generations < generation:
            _climb(habitat, frame, scoring, rules, children, first)
    if stop == generations:
        _prune(habitat, frame, scoring, rules, children, first)


@helper
def _evaluate(habitat: Habitat, frame: Frame, scoring: Scoring, rules: Population, rule: int) -> None:
    attributes = len(habitat.nominal)
    if rules.angle.shape[1]:
        turn(frame, rules, rule)
    spans, conditions, volume = 0, 0, 1.0
    for attribute in range(attributes):
        more, share = add_spans(habitat, rules, rule, attribute, spans)
        if more > spans:
            conditions, volume = conditions + 1, volume * share
            spans = spans if frame.turned[attribute] else more
    rules.fitness[rule] = 0.0
    if conditions > scoring.max_conditions:
        return
    if not cover(habitat.bitmaps, habitat.spans[:spans], habitat.bitmaps.rows, habitat.covered):
        return
    cost = scoring.condition_cost * conditions + scoring.term_cost * keep_inside(frame, habitat.covered)
    goals = errors = 0.0
    for label in range(len(habitat.weights)):
        weight = habitat.weights[label] * count_class(habitat.bitmaps, habitat.covered, label)
        if label == rules.label[rule]:
            goals = weight
        else:
            errors += weight
    if errors <= scoring.rc * goals:
        errors = 0.0
    rows, coverage = len(habitat.labels), volume ** (1 / attributes)
    if scoring.ratio:
        fitness = coverage / rows + goals / (1 + errors + cost / max(goals, 1.0))
    else:
        fitness = 2 * rows - scoring.error_costs[rules.label[rule]] * errors + goals + coverage - cost
    if goals > 0:
        rules.fitness[rule] = max(fitness, 1 / (1 + errors + cost) / rows)


@inlined
def _seed(habitat: Habitat, rules: Population, rule: int) -> None:
    """A box around a random row. Half of DQ's start turned, in one plane."""
    row, attributes = below(habitat.random, len(habitat.labels)), len(habitat.nominal)
    for attribute in range(attributes):
        clear_gene(rules, rule, attribute)
    for _ in range(1 + below(habitat.random, 2 * _FIRST_CONDITIONS - 1)):
        seed_gene(habitat, rules, rule, below(habitat.random, attributes), row)
    rules.label[rule] = habitat.labels[row]
    if rules.angle.shape[1] and rule % 2:
        _redraw_angle(habitat, rules, rule, below(habitat.random, rules.angle.shape[1]))


@inlined
def _redraw_angle(habitat: Habitat, rules: Population, rule: int, axis: int) -> None:
    rules.partner[rule, axis] = axis + 1 + below(habitat.random, rules.angle.shape[1] - axis)
    rules.angle[rule, axis] = uniform(habitat.random) * math.pi / 2


@inlined
def _spin(habitat: Habitat, rules: Population) -> int:
    """The roulette wheel, by rejection against the best, which is first."""
    for _ in range(64):
        rule = below(habitat.random, len(rules.label))
        if uniform(habitat.random) * rules.fitness[0] <= rules.fitness[rule]:
            return rule
    return 0


@inlined
def _cross(habitat: Habitat, rules: Population, one: int, other: int, children: Population, child: int) -> None:
    for attribute in range(len(habitat.nominal)):
        picks = random_bits(habitat.random)
        children.bits[child, attribute] = rules.bits[one, attribute] & picks | rules.bits[other, attribute] & ~picks
        if not habitat.nominal[attribute]:
            lows = rules.low[one, attribute], rules.low[other, attribute]
            highs = rules.high[one, attribute], rules.high[other, attribute]
            way = uniform(habitat.random)
            if 0.85 <= way < 0.95:
                lows = BOTTOM, min(lows[0], lows[1])
            if way >= 0.9:
                highs = max(highs[0], highs[1]), TOP
            children.low[child, attribute] = lows[0] + (lows[1] - lows[0]) * uniform(habitat.random)
            children.high[child, attribute] = highs[0] + (highs[1] - highs[0]) * uniform(habitat.random)
    for axis in range(rules.angle.shape[1]):
        angle, second = rules.angle[one, axis], rules.angle[other, axis]
        if angle != 0 and second != 0 and rules.partner[one, axis] == rules.partner[other, axis]:
            angle += (second - angle) * uniform(habitat.random)
        children.angle[child, axis], children.partner[child, axis] = angle, rules.partner[one, axis]
    children.label[child] = rules.label[one]


@inlined
def _mutate(habitat: Habitat, rules: Population, rule: int) -> None:
    attributes, angles = len(habitat.nominal), rules.angle.shape[1]
    gene = below(habitat.random, attributes + 1 + angles)
    if gene == attributes:
        rules.label[rule] = habitat.labels[below(habitat.random, len(habitat.labels))]
    elif gene > attributes:
        rules.angle[rule, gene - attributes - 1] = 0.0
        if below(habitat.random, angles + 1) == 0:
            _redraw_angle(habitat, rules, rule, gene - attributes - 1)
    elif uniform(habitat.random) < _CLEARED:
        clear_gene(rules, rule, gene)
    elif habitat.nominal[gene]:
        flip_value(habitat, rules, rule, gene)
    elif uniform(habitat.random) < _REDRAWN:
        if random_bits(habitat.random) & ONE:
            rules.low[rule, gene] = uniform(habitat.random) * rules.high[rule, gene]
        else:
            rules.high[rule, gene] = 1 - uniform(habitat.random) * (1 - rules.low[rule, gene])
    elif habitat.has_missing[gene] and below(habitat.random, 3) == 0:
        rules.bits[rule, gene] ^= ONE
    else:
        _nudge(habitat, rules, rule, gene, 1 / habitat.bitmaps.sizes[gene])


@inlined
def _nudge(habitat: Habitat, rules: Population, rule: int, attribute: int, outward: float) -> None:
    if random_bits(habitat.random) & ONE:
        rules.low[rule, attribute] = max(rules.low[rule, attribute] - outward, BOTTOM)
    else:
        rules.high[rule, attribute] = min(rules.high[rule, attribute] + outward, TOP)


@inlined
def _climb(habitat: Habitat, frame: Frame, scoring: Scoring, rules: Population, trials: Population, best: int) -> None:
    """Ten turns of one of the best rule's angles, each with a nudge of a bound."""
    axis = below(habitat.random, rules.angle.shape[1])
    angle = rules.angle[best, axis]
    for step in range(10):
        copy_rule(rules, best, trials, best)
        if trials.angle[best, axis] == 0:
            _redraw_angle(habitat, trials, best, axis)
        trials.angle[best, axis] = angle + (step - 5 + (step >= 5)) * math.pi / 30
        nudged = frame.attributes[axis if step % 2 else trials.partner[best, axis]]
        _nudge(habitat, trials, best, nudged, 0.1 * uniform(habitat.random) - 0.05)
        _evaluate(habitat, frame, scoring, trials, best)
        if trials.fitness[best] > rules.fitness[best]:
            copy_rule(trials, best, rules, best)


@inlined
def _prune(habitat: Habitat, frame: Frame, scoring: Scoring, rules: Population, trials: Population, best: int) -> None:
    """Drop conditions and bounds, the least useful first, for as long as the fitness rises."""
    leader = best + 1
    while True:
        copy_rule(rules, best, trials, leader)
        for attribute in range(len(habitat.nominal)):
            for way in range(3):
                copy_rule(rules, best, trials, best)
                if way == 0:
                    clear_gene(trials, best, attribute)
                elif way == 1:
                    trials.low[best, attribute] = BOTTOM
                else:
                    trials.high[best, attribute] = TOP
                _evaluate(habitat, frame, scoring, trials, best)
                if trials.fitness[best] > trials.fitness[leader]:
                    copy_rule(trials, best, trials, leader)
        if trials.fitness[leader] <= rules.fitness[best]:
            return
        copy_rule(trials, leader, rules, best)
