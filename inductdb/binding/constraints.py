"""Checks a model against the constraints and the limits in its training spec."""

from collections.abc import Collection
from typing import TypeVar

from inductdb.errors import Error
from inductdb.learners.recording import inherited_options
from inductdb.learners.registry import METHODS
from inductdb.models import Predictor, TrainingSpec, terms_of
from inductdb.models.conditions import is_null_test
from inductdb.sql_text import identifier
from inductdb.wording import how_many

P = TypeVar("P", bound=Predictor)


def require_constraints(model: Predictor, spec: TrainingSpec) -> None:
    """Refuse a model that breaks MONOTONE or WITHOUT, or leaves rows without a group. These hold in every version."""
    if forbidden := sorted(model.tested.intersection(spec.without)):
        raise Error(f"the model may not test {identifier(forbidden[0])}, since it was made WITHOUT that column")
    if not model.target.is_observed and (None in model.answers.values() or _lacks_else(model)):
        raise Error("every row must fall into a group, so the ELSE cannot be dropped, and no answer can be UNKNOWN")
    if trend_violation := model.trend_violation(spec.monotone):
        raise Error(f"this would break MONOTONE: {trend_violation}")


def _lacks_else(model: Predictor) -> bool:
    return model.part == "rule" and all(model.part_conditions.values())


def is_learned_with_requires(spec: TrainingSpec) -> bool:
    method = METHODS.get(spec.learner.method) if spec.learner else None
    return method is not None and method.writes_requires


def with_inherited_requirement(model: P, required: Collection[str], spec: TrainingSpec) -> P:
    """Return a derived model with the REQUIRES that it inherits from its parent.

    A learner requires a column only because the model tests it, so the column is released when its last test goes. A
    REQUIRES that a user wrote stays as it is.
    """
    return model.with_required(model.tested.intersection(required) if spec.learner else required)


def broken_rule_constraints(model: Predictor, spec: TrainingSpec, exempt: Collection[int] = ()) -> list[str]:
    """Return a message for each rule, leaf or line that breaks min_rows or max_values, unless its number is exempt."""
    limits = inherited_options(spec.learner)
    messages = []
    for number, condition in model.part_conditions.items():
        # The rule that replaces REQUIRES for a column takes no training rows, since none lacked that column.
        if number in exempt or (is_null_test(condition) and not model.part_rows[number]):
            continue
        rows = model.part_rows[number]
        if rows is not None and rows < limits.get("min_rows", 0):
            messages.append(
                f"min_rows is {limits['min_rows']:,}, and {model.part} {number} takes {how_many(rows, 'row')}"
            )
        # A range of an ordered column is printed as a list, but it is still one range.
        list_tests = [test for test in condition if "IN" in test.operator and test.term.column not in spec.ordered]
        n_values = max((len(test.operands) for test in list_tests), default=0)
        if n_values > limits.get("max_values", n_values):
            messages.append(f"max_values is {limits['max_values']:,}, and {model.part} {number} lists {n_values:,}")
    return messages


def exceeded_size_limits(model: Predictor, spec: TrainingSpec, exempt: Collection[int] = ()) -> list[str]:
    """Return a message for each limit on size that a model exceeds.

    A limit is raised if the exempt parts alone need more.
    """
    limits = inherited_options(spec.learner)
    lengths = {number: len(terms_of(condition)) for number, condition in model.part_conditions.items()}
    exempt_lengths = [length for number, length in lengths.items() if number in exempt]
    longest = max((length for number, length in lengths.items() if number not in exempt), default=0)
    sizes = {  # for each option: the model's size, what its exempt parts and an ELSE need, and the message
        "max_rules": (model.size, len(exempt_lengths) + 1, f"the model has {how_many(model.size, *model.units)}"),
        "budget": (model.conditions, sum(exempt_lengths), f"the model has {model.conditions:,} conditions"),
        "max_conditions": (longest, 0, f"a {model.part} has {longest:,} conditions"),
    }
    return [
        f"{option} is {limits[option]:,}, and {message}"
        for option, (size, needed, message) in sizes.items()
        if option in limits and size > max(limits[option], needed)
    ]
