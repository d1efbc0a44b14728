"""Rewrites a learned test of whether an aggregate is missing, which only asks whether there are any rows.

`share(tickets WHERE topic = 'invoice') IS NOT NULL` reads as if it were about invoices, but means `count(tickets) > 0`.
"""

from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.counting import recount
from inductdb.binding.related.computing import with_terms
from inductdb.binding.roles import Roles
from inductdb.binding.sources import Relation
from inductdb.models import Condition, Predictor, Term, Test
from inductdb.models.related.terms import TOTALS, RelatedTerm

_COUNT_OPERATORS = {"IS NULL": "<=", "IS NOT NULL": ">"}


def with_counts_for_presence(
    model: Predictor, roles: Roles, written: Relation, context: Context
) -> tuple[Predictor, Relation]:
    """Return a model that tests a count in place of each term that it tests only for being missing, and its source.

    `written` is the source with the terms that the user wrote. Such a term stays, and an ignored count is not used.
    """
    counts: dict[str, RelatedTerm] = {}
    for term in model.related_terms:
        if term.is_aggregate and term.function not in TOTALS and _only_presence_matters(term, model):
            count = _count_behind(term)
            if not (written.column(term.name) or written.column(count.name)):
                counts[term.name] = count
    if not counts:
        return model, roles.source

    def rewrite(condition: Condition) -> Condition:
        return tuple(
            Test(Term.of(counts[name].name), _COUNT_OPERATORS[test.operator], (0,))
            if (name := test.term.column) and name in counts
            else test
            for test in condition
        )

    roles = replace(roles, source=with_terms(roles.source, counts.values(), context))
    known = {attribute.name for attribute in model.attributes}
    added = dict.fromkeys(roles.attribute(count.name) for count in counts.values() if count.name not in known)
    model = replace(model, attributes=(*model.attributes, *added)).with_conditions(rewrite)
    return recount(model, roles.labelled, context), roles.source


def _only_presence_matters(term: RelatedTerm, model: Predictor) -> bool:
    tests = [
        test for condition in model.acting_conditions.values() for test in condition if term.name in test.term.columns
    ]
    return term.name not in model.required and all(test.operator in _COUNT_OPERATORS for test in tests)


def _count_behind(term: RelatedTerm) -> RelatedTerm:
    """Return the count that is 0 exactly where a term is missing. For a share, that is the count of all the rows."""
    return replace(term, function="count", where=None if term.function == "share" else term.where)
