"""Finds the plain codes: those that are obvious from a column's values, so that SPECIAL need not name them."""

from dataclasses import replace
from typing import TypeVar

from inductdb.binding.context import Context
from inductdb.binding.problems import Problem
from inductdb.ees.dataset import Dataset
from inductdb.evaluation.plain_codes import plain_codes
from inductdb.models import Attribute, Predictor, Term, condition_text
from inductdb.models.conditions import membership
from inductdb.models.related.terms import TermName
from inductdb.sql_text import Value
from inductdb.storage.encoding import encoded_sql
from inductdb.wording import listed

_NAMING = ("=", "<>", "IN", "NOT IN")

P = TypeVar("P", bound=Predictor)


def with_plain_codes(dataset: Dataset, problem: Problem, context: Context) -> Dataset:
    """Return the data set with its attributes' plain codes, and give a notice of them."""
    if not problem.finds_codes:
        return dataset
    attributes, found = list(dataset.attributes), []
    for index, attribute in enumerate(dataset.attributes):
        if attribute.nominal or not attribute.domain.numeric or attribute.special:
            continue
        if isinstance(attribute.name, TermName) and not attribute.name.term.picks_one_value:
            continue
        if codes := tuple(map(attribute.value_at, plain_codes(dataset.X[index]))):
            attributes[index] = replace(attribute, special=codes)
            found.append(codes_text(attribute, codes))
    if found:
        context.notice(
            f"took {listed(found)} for a code and not an amount, so no range or slope includes it; "
            "SPECIAL () turns that off"
        )
    return replace(dataset, attributes=tuple(attributes))


def with_named_codes(model: P, problem: Problem, context: Context) -> P:
    """Return a written model with the plain codes that it names in columns under MONOTONE.

    So a learned model can be pasted back with the roles that it was learned with. No test is changed.
    """
    attributes = list(model.attributes)
    for index, attribute in enumerate(attributes):
        named = {code for test in model.tests_on(attribute.name) if test.operator in _NAMING for code in test.operands}
        if problem.finds_codes and named and attribute.trend and attribute.domain.numeric and not attribute.special:
            [values] = context.engine.arrays(f"SELECT {encoded_sql(attribute)} FROM {problem.labelled}")
            codes = tuple(map(attribute.value_at, plain_codes(values)))
            if named.intersection(codes):
                attributes[index] = replace(attribute, special=codes)
                context.notice(f"took {codes_text(attribute, codes)} for a code, so MONOTONE does not apply to it")
    return replace(model, attributes=tuple(attributes))


def codes_text(column: Attribute, codes: tuple[Value, ...]) -> str:
    """Return a column's codes as they are written under SPECIAL."""
    return condition_text(membership(Term.of(column.name), codes, negated=False, or_null=False))
