"""Learning with special codes, such as -999 for unknown, which have no place in their column's order.

A learner sees such a column as two attributes. One has only the amounts, so that no range or slope takes in a code. The
other is nominal, and says whether a row has an amount or which code it has. The model's tests are then written back as
tests of the one column, such as `score <= 500 AND score <> -9` and `score = -9`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from inductdb.ees.dataset import Dataset
from inductdb.models import Attribute, Condition, Predictor, Term, Test
from inductdb.models.conditions import membership
from inductdb.models.special_codes import without_codes
from inductdb.work import Work

P = TypeVar("P", bound=Predictor)

_SUFFIX = "\0code"  # no column's name holds a NUL
_AMOUNT = 0  # the second attribute's value in a row with an amount; a row with the k-th code has k


def fit_with_codes_apart(fit: Callable[[Dataset, Any, Work], P], dataset: Dataset, options: Any, work: Work) -> P:
    """Call a learner's `fit` on the data set with its codes set apart, and return the model for the real columns."""
    if not any(attribute.special for attribute in dataset.attributes):
        return fit(dataset, options, work)
    model = fit(with_codes_apart(dataset), options, work)
    model = replace(model, attributes=dataset.attributes)
    return model.with_conditions(lambda condition: on_real_columns(condition, dataset)).with_codes_outside_slopes()


def with_codes_apart(dataset: Dataset) -> Dataset:
    amounts, kinds, added = dataset.X.copy(), [], []
    for index, attribute in enumerate(dataset.attributes):
        if not attribute.special:
            continue
        kind = np.where(np.isnan(amounts[index]), np.nan, _AMOUNT)
        for number, code in enumerate(attribute.special, 1):
            kind[dataset.X[index] == attribute.position(code)] = number
        amounts[index, kind > _AMOUNT] = np.nan
        kinds.append(kind)
        added.append(Attribute(attribute.name + _SUFFIX, "INTEGER", True, tuple(range(len(attribute.special) + 1))))
    # The amounts are also missing where a row has a code. So only the nominal attribute may be tested for NULL.
    with_codes = frozenset(attribute.name for attribute in dataset.attributes if attribute.special)
    X = np.vstack([amounts, *kinds])
    return replace(dataset, attributes=(*dataset.attributes, *added), X=X, missing_fails_all_tests=with_codes)


def on_real_columns(condition: Condition, dataset: Dataset) -> Condition:
    """Return a condition on the two attributes of each column as one on the column. `dataset` has the real columns."""
    attributes, tests = dataset.attributes_by_name, list[Test]()
    for test in condition:
        name = (test.term.column or "").removesuffix(_SUFFIX)
        codes = attributes[name].special if name in attributes else ()
        if codes and name != test.term.column:
            takes_amounts = bool(test.accepts(_AMOUNT, test.operands))
            others = tuple(
                code for number, code in enumerate(codes, 1) if test.accepts(number, test.operands) != takes_amounts
            )
            tests += membership(Term.of(name), others, negated=takes_amounts, or_null=test.accepts_missing)
        elif codes and not test.operands:  # IS NULL or IS NOT NULL
            tests += membership(test.term, codes, negated=not test.accepts_missing, or_null=test.accepts_missing)
        else:
            tests.append(test)
    return without_codes(tuple(tests), attributes)
