"""The score of a rule, which prices the nats that state it, the nats that code its rows' classes, and its errors."""

from inductdb.ees.examples import Floats, Ints
from inductdb.ees.jit import inlined, popcount, unsigned
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.conditions import ATTRIBUTE, FLAGS, HIGH, LOW, MISSING
from inductdb.learners.anneal.state import RuleList
from inductdb.learners.anneal.training import TrainingData


@inlined
def code_nats(data: TrainingData, attribute: int) -> float:
    """The nats that name one of an attribute's codes: the logarithm of their number."""
    choices = data.bitmaps.sizes[attribute]
    return float(data.log_factorials[choices] - data.log_factorials[choices - 1])


@inlined
def test_nats(data: TrainingData, test: Ints) -> float:
    """The logarithm of the number of tests that are as simple as this one."""
    size, nats = data.bitmaps.sizes[test[ATTRIBUTE]], 0.0
    if data.nominal[test[ATTRIBUTE]]:
        listed = 0
        for field in range(FLAGS, len(test)):
            listed += popcount(test[field])
        nats = data.log_factorials[size] - data.log_factorials[listed] - data.log_factorials[size - listed]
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


@inlined
def rule_score(data: TrainingData, rules: RuleList, slot: int) -> float:
    """A rule's score once its counts have shifted. It is 0 if the rule would take no row."""
    total = most = nats = 0.0
    for label in range(len(data.weights)):
        rows = rules.counts[slot, label] + rules.shifts[slot, label]
        if rows:
            weight = rows * data.weights[label]
            total += weight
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
def row_loss(data: TrainingData, rules: RuleList, slot: int, total: float, label: int) -> float:
    """What one more row of a class would add to the score of a rule that takes this total weight."""
    own, every = int(rules.counts[slot, label] * data.weights[label]), int(total)
    nats = data.total_nats[every + 1] - data.total_nats[every] - data.class_nats[own + 1] + data.class_nats[own]
    error = 0.0 if label == rules.labels[slot] else tuning.ERROR_PRICE
    return float(tuning.LABEL_PRICE * nats + error)
