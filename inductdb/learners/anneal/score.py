"""The score of a rule: a penalty for its description length, plus the loss of the rows that it takes.

For real classes, the loss is a weighted sum of the code length of the rows' classes and the number of errors. For bands
it is the task's loss at the rule's mean. A list's score is the sum over its rules, and lower is better.
"""

from inductdb.arrays import Floats, Ints
from inductdb.jit import inlined, subroutine, unsigned
from inductdb.learners.anneal import tuning
from inductdb.learners.anneal.data import ChainData
from inductdb.learners.anneal.packed_tests import ATTRIBUTE, HIGH, LOW, MISSING, count_listed
from inductdb.learners.anneal.state import ELSE, RuleList
from inductdb.search.compiled_losses import linear_form

_SCORE_MARGIN = 1e-12  # keeps a probability away from 0 and 1


@inlined
def bin_length(data: ChainData, attribute: int) -> float:
    """Return the description length of one of an attribute's bins: the logarithm of their number."""
    n_bins = data.bitmaps.n_bins[attribute]
    return float(data.log_factorials[n_bins] - data.log_factorials[n_bins - 1])


@subroutine
def description_length(data: ChainData, test: Ints) -> float:
    """Return the logarithm of the number of tests that are as simple as this one."""
    n_bins, length = data.bitmaps.n_bins[test[ATTRIBUTE]], 0.0
    if data.nominal[test[ATTRIBUTE]]:
        # A long list is counted as if its order mattered, so that each further value needs evidence of its own.
        n_listed = count_listed(data, test)
        length = data.log_factorials[n_bins] - data.log_factorials[n_bins - n_listed]
        length -= data.log_factorials[min(n_listed, tuning.SHORT_LIST)]
        if n_listed > 1:
            length += (data.list_factor - 1) * (length - bin_length(data, test[ATTRIBUTE]))
    elif test[LOW] < test[HIGH]:
        bound_length = bin_length(data, test[ATTRIBUTE])
        if test[LOW] > 0:
            length += bound_length
        if test[HIGH] < n_bins:
            length += bound_length
    length += data.attribute_length
    if test[MISSING]:
        length += tuning.MISSING_NATS
    return length


@subroutine
def rule_score(data: ChainData, rules: RuleList, slot: int) -> float:
    """Return a rule's score after its `count_changes`. It is 0 if the rule would take no row."""
    return _band_score(data, rules, slot) if data.uses_bands else _class_score(data, rules, slot)


@inlined
def _class_score(data: ChainData, rules: RuleList, slot: int) -> float:
    total = correct = code_length = 0.0
    for label in range(len(data.weights)):
        n_rows = rules.counts[slot, label] + rules.count_changes[slot, label]
        if n_rows:
            weight = n_rows * data.weights[label]
            total += weight
            if label < data.n_predicted_classes or slot == ELSE:
                correct = max(correct, weight)
            code_length -= _interpolate(data.class_lengths, weight)
    if total == 0:
        return 0.0
    code_length += _interpolate(data.total_lengths, total)
    return float(rules.penalties[slot] + tuning.CODE_WEIGHT * code_length + tuning.ERROR_WEIGHT * (total - correct))


@inlined
def _interpolate(table: Floats, index: float) -> float:
    floor = unsigned(index)
    return float(table[floor] + (index - floor) * (table[floor + unsigned(1)] - table[floor]))


@inlined
def _band_score(data: ChainData, rules: RuleList, slot: int) -> float:
    total, mean, constant = band_averages(data, rules, slot)
    if total == 0:
        return 0.0
    intercept, slope = _loss_line(data, mean, _SCORE_MARGIN)
    return float(rules.penalties[slot] + total * max(intercept + slope * mean + constant, 0.0))


@inlined
def band_averages(data: ChainData, rules: RuleList, slot: int) -> tuple[float, float, float]:
    """Return the weight that a rule takes after its `count_changes`, and the mean target and constant of those rows."""
    total = target_sum = constant_sum = 0.0
    for band in range(len(data.band_means)):
        weight = (rules.counts[slot, band] + rules.count_changes[slot, band]) * data.weights[band]
        total += weight
        target_sum += weight * data.band_means[band]
        constant_sum += weight * data.band_constants[band]
    return (total, target_sum / total, constant_sum / total) if total else (0.0, 0.0, 0.0)


@inlined
def _loss_line(data: ChainData, mean: float, margin: float) -> tuple[float, float]:
    """Return (a, b) such that a row with the target y loses a + b * y under a rule with this mean, plus a constant."""
    intercept, slope = linear_form(data.loss, min(max(mean, data.min_mean + margin), data.max_mean - margin))
    if not data.counts_errors:
        return intercept, slope
    # Predicting the second class makes 1 - y errors, and predicting the first makes y.
    error_intercept, error_slope = (1.0, -1.0) if mean > 0.5 else (0.0, 1.0)
    return (
        tuning.SMOOTHED_CODE_WEIGHT * intercept + tuning.ERROR_WEIGHT * error_intercept,
        tuning.SMOOTHED_CODE_WEIGHT * slope + tuning.ERROR_WEIGHT * error_slope,
    )


@inlined
def loss_terms(data: ChainData, rules: RuleList, slot: int) -> tuple[float, float]:
    """Return the two numbers that `row_loss` needs of a rule, whatever the row's label."""
    if data.uses_bands:
        return _loss_line(data, rules.answers[slot], data.gain_margin)
    total = 0.0
    for label in range(len(data.weights)):
        total += rules.counts[slot, label] * data.weights[label]
    return data.total_lengths[int(total) + 1] - data.total_lengths[int(total)], 0.0


@inlined
def row_loss(data: ChainData, rules: RuleList, slot: int, terms: Floats, label: int) -> float:
    """Return what one more row with a label would add to a rule's score, given the rule's `loss_terms`."""
    if data.uses_bands:
        return float(terms[0] + terms[1] * data.band_means[label])
    n_in_class = int(rules.counts[slot, label] * data.weights[label])
    code_length = terms[0] - data.class_lengths[n_in_class + 1] + data.class_lengths[n_in_class]
    error = 0.0 if label == rules.answers[slot] else tuning.ERROR_WEIGHT
    return float(tuning.CODE_WEIGHT * code_length + error)
