"""The score of a rule, which prices the nats that state it and the loss of the rows that it takes."""

import math

from inductdb.arrays import Floats, Ints
from inductdb.jit import inlined, subroutine, unsigned
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.conditions import ATTRIBUTE, HIGH, LOW, MISSING, listed_values
from inductdb.learners.anneal.state import ELSE, RuleList
from inductdb.learners.anneal.training import CLASS_LOSS, DECISION_LOSS, SQUARED_LOSS, TrainingData

_MIN_CHANCE = 1e-12


@inlined
def code_nats(data: TrainingData, attribute: int) -> float:
    """The nats that name one of an attribute's codes: the logarithm of their number."""
    choices = data.bitmaps.n_bins[attribute]
    return float(data.log_factorials[choices] - data.log_factorials[choices - 1])


@subroutine
def test_nats(data: TrainingData, test: Ints) -> float:
    """The logarithm of the number of tests that are as simple as this one."""
    size, nats = data.bitmaps.n_bins[test[ATTRIBUTE]], 0.0
    if data.nominal[test[ATTRIBUTE]]:
        # A long list is priced as if its order mattered, so that each further value needs evidence of its own.
        listed = listed_values(data, test)
        nats = data.log_factorials[size] - data.log_factorials[size - listed]
        nats -= data.log_factorials[min(listed, tuning.SHORT_LIST)]
        if listed > 1:
            nats += (data.list_factor - 1) * (nats - code_nats(data, test[ATTRIBUTE]))
    elif test[LOW] < test[HIGH]:
        bound_nats = code_nats(data, test[ATTRIBUTE])
        if test[LOW] > 0:
            nats += bound_nats
        if test[HIGH] < size:
            nats += bound_nats
    nats += data.attribute_nats
    if test[MISSING]:
        nats += tuning.MISSING_NATS
    return nats


@subroutine
def rule_score(data: TrainingData, rules: RuleList, slot: int) -> float:
    """A rule's score once its counts have shifted. It is 0 if the rule would take no row."""
    return _class_score(data, rules, slot) if data.loss == CLASS_LOSS else _band_score(data, rules, slot)


@inlined
def _class_score(data: TrainingData, rules: RuleList, slot: int) -> float:
    total = most = nats = 0.0
    for label in range(len(data.weights)):
        rows = rules.counts[slot, label] + rules.shifts[slot, label]
        if rows:
            weight = rows * data.weights[label]
            total += weight
            if label < data.n_predicted_classes or slot == ELSE:
                most = max(most, weight)
            nats -= _interpolated(data.class_nats, weight)
    if total == 0:
        return 0.0
    nats += _interpolated(data.total_nats, total)
    return float(rules.prices[slot] + tuning.LABEL_PRICE * nats + tuning.ERROR_PRICE * (total - most))


@inlined
def _interpolated(table: Floats, rows: float) -> float:
    floor = unsigned(rows)
    return float(table[floor] + (rows - floor) * (table[floor + unsigned(1)] - table[floor]))


@inlined
def _band_score(data: TrainingData, rules: RuleList, slot: int) -> float:
    total, mean, square = moments(data, rules, slot)
    if total == 0:
        return 0.0
    if data.loss == SQUARED_LOSS:
        loss = max(square - mean**2, 0.0) / 2
    else:
        mean = min(max(mean, _MIN_CHANCE), 1 - _MIN_CHANCE)
        loss = -mean * math.log(mean) - (1 - mean) * math.log(1 - mean)
        if data.loss == DECISION_LOSS:
            loss = tuning.DECISION_LABEL_PRICE * loss + tuning.ERROR_PRICE * min(mean, 1 - mean)
    return float(rules.prices[slot] + total * loss)


@inlined
def moments(data: TrainingData, rules: RuleList, slot: int) -> tuple[float, float, float]:
    """The weight that a rule takes once its counts have shifted, and the mean of its levels and of their squares."""
    total = first = second = 0.0
    for band in range(len(data.levels)):
        weight = (rules.counts[slot, band] + rules.shifts[slot, band]) * data.weights[band]
        total += weight
        first += weight * data.levels[band]
        second += weight * data.levels[band] ** 2
    return (total, first / total, second / total) if total else (0.0, 0.0, 0.0)


@inlined
def loss_terms(data: TrainingData, rules: RuleList, slot: int) -> tuple[float, float]:
    """What `row_loss` needs of a rule: for bands a line in the row's level, and for classes the nats of its total."""
    if data.loss == CLASS_LOSS:
        total = 0.0
        for label in range(len(data.weights)):
            total += rules.counts[slot, label] * data.weights[label]
        return data.total_nats[int(total) + 1] - data.total_nats[int(total)], 0.0
    mean = rules.answers[slot]
    if data.loss == SQUARED_LOSS:
        return mean**2 / 2, -mean  # the row's own square is the same under every rule
    mean = min(max(mean, tuning.MIN_EXPECTED), 1 - tuning.MIN_EXPECTED)
    if_zero, if_one = -math.log(1 - mean), -math.log(mean)
    if data.loss == DECISION_LOSS:
        if_zero = tuning.DECISION_LABEL_PRICE * if_zero + tuning.ERROR_PRICE * (mean > 0.5)
        if_one = tuning.DECISION_LABEL_PRICE * if_one + tuning.ERROR_PRICE * (mean <= 0.5)
    return if_zero, if_one - if_zero


@inlined
def row_loss(data: TrainingData, rules: RuleList, slot: int, terms: Floats, label: int) -> float:
    """What one more row of a class would add to the score of a rule."""
    if data.loss != CLASS_LOSS:
        return float(terms[0] + terms[1] * data.levels[label])
    own = int(rules.counts[slot, label] * data.weights[label])
    nats = terms[0] - data.class_nats[own + 1] + data.class_nats[own]
    error = 0.0 if label == rules.answers[slot] else tuning.ERROR_PRICE
    return float(tuning.LABEL_PRICE * nats + error)
