"""AQ: each class is covered by rules that generalise from seed rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inductdb import limits
from inductdb.ees.evaluate import matches
from inductdb.ees.examples import Examples, Floats, Ints, Mask, Words, random_keys
from inductdb.ees.index import Cuts, Ees, bitmap_of
from inductdb.learners.aq import stars
from inductdb.learners.common.covering import cuts_of, ended
from inductdb.learners.common.selectors import Selector, condition_of
from inductdb.learners.options import AqOptions
from inductdb.models import Node, RuleFamily, Term
from inductdb.work import Work

_CODES = 64
_PATIENCE = 2  # rules of a class that may gain nothing before its covering ends
_LEAST_SHARE = 0.003  # of its class, that a pattern must gain
_EARNED = 0.75  # rows that a pattern must set right for each of its conditions


class _Rule(NamedTuple):
    label: int
    selectors: list[Selector]
    rows: Words


def fit(examples: Examples, options: AqOptions, work: Work) -> RuleFamily:
    cuts = cuts_of(options, examples, work)
    ees = Ees(examples, cuts, _CODES, most_groups=None if options.mode == "theory" else _CODES)
    trusted = _uncontradicted(ees, cuts) if options.mode == "theory" else np.ones(len(examples), np.bool_)
    classes = np.unique(examples.labels[trusted]).tolist()
    rules: list[_Rule] = []
    for done, label in enumerate(classes if len(classes) > 1 else ()):
        work.advance(done / len(classes))
        rules += _cover(ees, _space(ees, cuts, options, trusted, label), options, work)
    nodes, left = [], np.ones(len(examples), dtype=np.bool_)
    for rule in _ranked(rules, ees, options):
        condition = condition_of(rule.selectors, examples, cuts)
        nodes.append(Node(condition, examples.target.values[rule.label]))
        left &= ~matches(condition, examples)
    return ended(nodes, examples, left, options, cuts)


def _uncontradicted(ees: Ees, cuts: Cuts) -> Mask:
    """The rows whose class is the main one among the rows that no rule can tell from them."""
    examples = ees.examples
    is_cut = np.array([[attribute.name in cuts] for attribute in examples.attributes])
    seen = np.where(is_cut, ees.codes, examples.values + 0.0)
    groups = np.unique(np.where(np.isnan(seen), np.nan, seen).view(np.int64), axis=1, return_inverse=True)[1].ravel()
    totals = np.zeros((groups.max() + 1, len(examples.class_weights)))
    np.add.at(totals, (groups, examples.labels), examples.class_weights[examples.labels])
    return totals.argmax(axis=1)[groups] == examples.labels  # type: ignore[no-any-return]


def _space(ees: Ees, cuts: Cuts, options: AqOptions, trusted: Mask, label: int) -> stars.Space:
    examples, places = ees.examples, np.zeros(64 * ees.words, dtype=np.int64)
    places[ees.slots] = np.arange(len(examples))
    own, others = (trusted & side for side in (examples.labels == label, examples.labels != label))
    weights, theory = examples.class_weights[examples.labels], options.mode == "theory"
    return stars.Space(
        bitmaps=ees.bitmaps._replace(rows=bitmap_of(ees.slots[trusted], ees.words)),
        codes=ees.codes,
        values=np.ascontiguousarray(examples.values),
        slots=ees.slots,
        places=places,
        nominal=ees.nominal,
        exact=np.array([theory and attribute.name not in cuts for attribute in examples.attributes]),
        weights=examples.class_weights,
        theory=theory,
        most_conditions=options.max_conditions or limits.RULE_TESTS,
        label=label,
        new=bitmap_of(ees.slots[own], ees.words),
        others=bitmap_of(ees.slots[others], ees.words),
        positives=float(weights[own].sum()),
        negatives=float(weights[others].sum()),
        random=random_keys(label + 1, options.seed)[label:],
    )


def _cover(ees: Ees, space: stars.Space, options: AqOptions, work: Work) -> Iterator[_Rule]:
    held, fruitless = stars.new_complexes(len(ees.codings), ees.words, options.maxstar), 0
    for _ in range(limits.RULES):
        if not space.new.any() or fruitless > _PATIENCE:
            return
        work.check()
        stars.find_rule(space, held)
        found, p = held.limits[stars.FOUND, : held.lengths[stars.FOUND]], held.figures[stars.FOUND, 0]
        rival = _weighed(held.rows[stars.FOUND] & space.others, ees).max()
        if len(found) and (space.theory or p - rival > max(1, _LEAST_SHARE * space.positives)):
            yield _Rule(space.label, _selectors(ees, found), held.rows[stars.FOUND].copy())
        else:
            fruitless += 1
        space.new[:] &= ~held.rows[stars.FOUND]


def _selectors(ees: Ees, found: Ints) -> list[Selector]:
    selectors: dict[int, Selector] = {}
    for place, kind, operand in sorted(found.tolist()):
        coding, term = ees.codings[place], Term.of(ees.examples.attributes[place].name)
        each = selectors.get(place, Selector(term, allowed=None if coding.groups is None else coding.groups >= 0))
        if each.allowed is not None and kind != stars.PRESENT:
            each = replace(each, allowed=each.allowed & ((coding.groups == operand) == (kind == stars.ONLY)))
        elif kind == stars.ONLY:
            each = replace(each, low=np.inf)
        elif kind != stars.PRESENT:
            assert coding.edges is not None
            bound = coding.edges[operand] if kind <= stars.UPTO else ees.examples.values[place, operand]
            if kind in (stars.ABOVE, stars.ABOVE_ROW):
                each = replace(each, low=bound if each.low is None else max(bound, each.low))
            else:
                each = replace(each, high=bound if each.high is None else min(bound, each.high))
        selectors[place] = replace(each, missing=kind == stars.ONLY and operand == coding.size)
    return list(selectors.values())


def _word_labels(ees: Ees) -> Ints:
    return np.repeat(np.arange(len(ees.examples.class_weights)), np.diff(ees.bitmaps.class_start))


def _weighed(rows: Words, ees: Ees) -> Floats:
    """What some rows of each class count for."""
    weights = ees.examples.class_weights
    return np.bincount(_word_labels(ees), np.bitwise_count(rows), len(weights)) * weights


def _ranked(rules: list[_Rule], ees: Ees, options: AqOptions) -> list[_Rule]:
    """The surest rule first, so that it wins where two overlap; and only those that earn their place."""
    word_labels = _word_labels(ees)

    def correct(kept: list[_Rule]) -> float:
        """The weight of the rows that some rules and an ELSE get right."""
        rows = np.array([~ees.bitmaps.rows, *(rule.rows for rule in kept)])
        gone = np.bitwise_or.accumulate(rows)
        own = word_labels == np.array([rule.label for rule in kept], dtype=np.int64)[:, None]
        right = np.bitwise_or.reduce((rows[1:] & ~gone[:-1]) * own)
        return float(_weighed(right, ees).sum() + _weighed(~gone[-1], ees).max())

    def without(rule: _Rule) -> list[_Rule]:
        return [each for each in rules if each is not rule]

    rules = sorted(rules, key=lambda rule: -((totals := _weighed(rule.rows, ees))[rule.label] + 1) / (totals.sum() + 2))
    room = (options.max_rules or limits.RULES) - 1
    if options.mode == "theory":
        return rules[:room]
    for rule in reversed(rules):
        if correct(rules) - correct(without(rule)) < _EARNED * len(rule.selectors):
            rules = without(rule)
    while len(rules) > room:
        for rule in sorted(rules, key=lambda rule: -correct(without(rule)))[: (len(rules) - room + 3) // 4]:
            rules = without(rule)
    return rules
