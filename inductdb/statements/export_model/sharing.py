"""Makes the form of a stored model that may leave the database. Exporters see only this form.

It has the same rules and predictions as the original, but no values of untested columns. Of a tested column it keeps
only the values that a test or a declared order names, or that `limits.SHARED_ROWS` training rows share. The text of the
statement or the query, and the folder of a file, are kept only on request.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import TypeVar, cast

from inductdb import limits
from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Attribute, Domain, FirstMatch, Model, Node, Predictor, Stored, Task, TrainingSpec
from inductdb.models.related.terms import TermName
from inductdb.sql_text import Value, identifier, literal
from inductdb.statements.export_model.profiles import shareable_summary
from inductdb.statements.export_model.small_groups import without_small_groups

M = TypeVar("M", bound=Model)

_A_QUERY = "(a query)"
# DuckDB names a column without an alias after its expression, which may hold a literal or a variable's value.
_EXPRESSION = re.compile(r"\(.*'.*'.*\)|^\(.*\)$|^'.*'$|^\w+\(.*[, ]\d.*\)$|^CASE .* END$", re.DOTALL)


def make_shareable(stored: Stored[M], context: Context, *, with_statement: bool) -> Stored[M]:
    shared = _without_private_values(_without_unnamed_columns(stored))
    if shared.is_kind(Predictor):
        shared = replace(shared, model=cast(M, without_small_groups(shared.as_kind(Predictor)).model))
    return shared if with_statement else _without_statement_text(shared, context)


def shareable_source(text: str | None, context: Context) -> str | None:
    """Return what may be shown of a source. A table stays, a file loses its folder, and a query is hidden."""
    if text is None:
        return None
    try:
        source = context.interpreter.parser.parse_source(text)
    except Error:  # an imported model may record any text
        return _A_QUERY
    if isinstance(source, nodes.Table):
        path = ".".join(source.parts)  # DuckDB takes a path in double quotes for a table, too
        return text if PureWindowsPath(path).name == path else _file_name(path)
    return _file_name(source.path) if isinstance(source, nodes.File) else _A_QUERY


def _file_name(path: str) -> str:
    """Return the last part of a path or a URL, as a literal.

    PureWindowsPath splits at both kinds of slash. What follows a question mark in a URL is dropped, since it may be a
    token.
    """
    return literal(PureWindowsPath(path.partition("?")[0] if "://" in path else path).name)


def _without_statement_text(stored: Stored[M], context: Context) -> Stored[M]:
    source = shareable_source(stored.provenance.source, context)
    if source == _A_QUERY:
        for name in (*stored.model.inputs, *stored.model.target.columns):
            if "'" in name and not isinstance(name, TermName) and _EXPRESSION.search(name):
                raise Error(
                    f"the column {identifier(name)} is named after text of the query; learn again with a name given "
                    "by AS, or add WITH (statement = TRUE) to export that text"
                )
    is_table = source is not None and not source.startswith(("'", "("))
    spec = stored.spec if is_table else replace(stored.spec, source=None, source_columns=())
    return replace(stored, spec=spec, provenance=replace(stored.provenance, statement="", source=source))


def _without_unnamed_columns(stored: Stored[M]) -> Stored[M]:
    """Leave out the attributes whose names may hold values, unless the model or a constraint needs them.

    Those are the columns that are named after an expression, and the related terms with a WHERE.
    """
    model, spec = stored.model, stored.spec
    needed = {*model.inputs, model.target.name, *spec.ordered, *spec.monotone, *spec.without}

    def is_kept(name: str) -> bool:
        return name in needed or not (name.term.where if isinstance(name, TermName) else _EXPRESSION.search(name))

    dropped = {attribute.name for attribute in model.attributes if not is_kept(attribute.name)}

    def with_kept_scores(node: Node) -> Node:
        return replace(node, scores=tuple(score for score in node.scores if score.attribute not in dropped))

    if stored.is_kind(FirstMatch):
        tree = stored.as_kind(FirstMatch).model
        model = cast(M, replace(tree, root=tree.root.map_nodes(with_kept_scores)))
    model = replace(
        model, attributes=tuple(attribute for attribute in model.attributes if attribute.name not in dropped)
    )
    columns = spec.source_columns if all(map(is_kept, spec.source_columns)) else ()
    kept = {attribute.name for attribute in model.attributes}
    required = tuple(name for name in spec.required_if_tested if name in kept or is_kept(name))
    return replace(stored, model=model, spec=replace(spec, source_columns=columns, required_if_tested=required))


def _without_private_values(stored: Stored[M]) -> Stored[M]:
    """Remove the private values from the attributes, the target, the spec and the profile."""
    model, named = stored.model, _named_values(stored)
    summaries = {
        summary.attribute: shareable_summary(summary, model.inputs[summary.attribute], named.get(summary.attribute))
        for summary in stored.summaries
        if summary.attribute in model.inputs
    }
    attributes = []
    for attribute in model.attributes:
        allowed = set(named.get(attribute.name, ()))
        if summary := summaries.get(attribute.name):
            allowed.update(map(attribute.coerce, summary.values or ()))
        codes = attribute.special if attribute.name in named else ()
        attributes.append(replace(_with_only_allowed_values(attribute, allowed), special=codes))
    outputs = stored.outputs
    if outputs and outputs.rows < limits.SHARED_ROWS:
        outputs = replace(outputs, mean=None)
    return replace(
        stored,
        model=replace(model, attributes=tuple(attributes), target=_with_only_its_classes(model.target)),
        spec=_spec_for_tested_columns(stored.spec, model, named),
        summaries=tuple(summaries.values()),
        outputs=outputs,
    )


def _named_values(stored: Stored[Model]) -> dict[str, set[Value]]:
    """Return, for each tested column, the values that the model's own text reveals anyway."""
    if not stored.is_kind(Predictor):
        return {name: set() for name in stored.model.inputs}
    model = stored.as_kind(Predictor).model
    operands: dict[str | None, set[Value]] = defaultdict(set)
    for test in model.tests:
        operands[test.term.column].update(test.operands)
    for name, attribute in model.inputs.items():
        if name in stored.spec.ordered or attribute.domain is Domain.BOOLEAN:
            operands[name].update(attribute.declared_order)
    return {name: operands[name] for name in model.tested}


def _with_only_allowed_values(attribute: Attribute, allowed: set[Value]) -> Attribute:
    """Return an attribute whose type and list of values reveal only allowed values.

    It lists all of its values or none. With only some of them, PREDICT would report the others as unseen in training.
    """
    is_private_enum = attribute.domain is Domain.TEXT and not allowed.issuperset(attribute.declared_order)
    return replace(
        attribute,
        type="VARCHAR" if is_private_enum else attribute.type,
        values=attribute.values if allowed.issuperset(attribute.values) else (),
    )


def _with_only_its_classes(target: Task) -> Task:
    """Return the target with a type that lists only the model's classes. An ENUM may have other labels too."""
    if target.domain is not Domain.TEXT or set(target.declared_order).issubset(target.values):
        return target
    is_enum_of_classes = not target.predicts_number and set(target.values).issubset(target.declared_order)
    labels = ", ".join(literal(label) for label in target.declared_order if label in target.values)
    return replace(target, type=f"ENUM({labels})" if is_enum_of_classes else "VARCHAR")


def _spec_for_tested_columns(spec: TrainingSpec, model: Model, tested: Collection[str]) -> TrainingSpec:
    """Return the spec without the listed order or the cuts of any untested column, since those hold its values.

    Such a column, and one whose special codes are withheld, is put under WITHOUT, so that no later version can test
    it and break what was removed.
    """

    def constraint_holds_values(attribute: Attribute) -> bool:
        is_ordered_text = attribute.name in spec.ordered and attribute.domain is Domain.TEXT
        return (
            attribute.name in spec.cuts
            or bool(attribute.special)
            or (is_ordered_text and bool(attribute.declared_order))
        )

    barred = [
        attribute.name
        for attribute in model.attributes
        if attribute.name not in tested and constraint_holds_values(attribute)
    ]
    return replace(
        spec,
        ordered=tuple(name for name in spec.ordered if name not in barred),
        monotone={name: trend for name, trend in spec.monotone.items() if name not in barred},
        without=tuple(dict.fromkeys([*spec.without, *barred])),
        cuts={name: cuts for name, cuts in spec.cuts.items() if name in tested},
    )
