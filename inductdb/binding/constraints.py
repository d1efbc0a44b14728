"""Checking a model against the constraints and the limits of its training spec."""

from collections.abc import Collection
from typing import TypeVar

from inductdb.errors import Error
from inductdb.learners.recording import inherited_options
from inductdb.learners.registry import METHODS
from inductdb.models import Predictor, TrainingSpec, identifier, terms_of
from inductdb.models.conditions import is_null_test
from inductdb.wording import how_many

P = TypeVar("P", bound=Predictor)


def require_constraints(model: Predictor, spec: TrainingSpec) -> None:
    """Refuse a model that breaks MONOTONE or WITHOUT. These hold in every version, however it was made."""
    if forbidden := sorted(model.tested.intersection(spec.without)):
        raise Error(f"the model may not test {identifier(forbidden[0])}, since it was made WITHOUT that column")
    if breach := model.breach(spec.monotone):
        raise Error(f"this would break MONOTONE: {breach}")


def is_learned_with_requires(spec: TrainingSpec) -> bool:
    method = METHODS.get(spec.learner.method) if spec.learner else None
    return method is not None and method.writes_requires


def with_inherited_requirement(model: P, required: Collection[str], spec: TrainingSpec) -> P:
    """A derived model under its parent's REQUIRES.

    A learner requires a column only because the model tests it, so that ends with the column's last test. What a
    person wrote stays.
    """
    return model.requiring(model.tested.intersection(required) if spec.learner else required)


def broken_rule_constraints(model: Predictor, spec: TrainingSpec, exempt: Collection[int] = ()) -> list[str]:
    """A clause for each rule, leaf or line that breaks min_rows or max_values."""
    limits, found = inherited_options(spec.learner), []
    for number, condition in model.part_conditions.items():
        # The rule that replaces REQUIRES for a column takes no training rows, since none lacked that column.
        if number in exempt or (is_null_test(condition) and not model.part_rows[number]):
            continue
        rows = model.part_rows[number]
        if rows is not None and rows < limits.get("min_rows", 0):
            found.append(f"min_rows is {limits['min_rows']:,}, and {model.part} {number} takes {how_many(rows, 'row')}")
        # A range of an ordered column is printed as a list, but it is still one range.
        lists = [test for test in condition if "IN" in test.operator and test.term.column not in spec.ordered]
        values = max((len(test.operands) for test in lists), default=0)
        if values > limits.get("max_values", values):
            found.append(f"max_values is {limits['max_values']:,}, and {model.part} {number} lists {values:,}")
    return found


def exceeded_size_limits(model: Predictor, spec: TrainingSpec, exempt: Collection[int] = ()) -> list[str]:
    """A clause for each limit on its size that a model exceeds. The limit is raised to fit the exempt parts."""
    limits = inherited_options(spec.learner)
    lengths = {number: len(terms_of(condition)) for number, condition in model.part_conditions.items()}
    exempt_lengths = [length for number, length in lengths.items() if number in exempt]
    longest = max((length for number, length in lengths.items() if number not in exempt), default=0)
    sizes = {  # what the model has, what its exempt parts need with an ELSE, and how to say it
        "max_rules": (model.size, len(exempt_lengths) + 1, f"the model has {how_many(model.size, *model.units)}"),
        "budget": (model.conditions, sum(exempt_lengths), f"the model has {model.conditions:,} conditions"),
        "max_conditions": (longest, 0, f"a {model.part} has {longest:,} conditions"),
    }
    return [
        f"{option} is {limits[option]:,}, and {clause}"
        for option, (size, needed, clause) in sizes.items()
        if option in limits and size > max(limits[option], needed)
    ]
