"""The list of the kinds of model, and the conversion of any model to records and back."""

import hashlib
import json
from dataclasses import replace

from inductdb.errors import Error
from inductdb.models.attributes import Attribute, Domain, domain_of
from inductdb.models.discretization import Discretization
from inductdb.models.model import Model, Predictor
from inductdb.models.records import Records, attribute_record, check_type, read_attribute
from inductdb.models.related.links import link_records, read_links, with_links_above
from inductdb.models.related.terms import RelatedTerm, terms_among
from inductdb.models.rulefamily import RuleFamily
from inductdb.models.scorecard import Scorecard
from inductdb.models.tasks import TASKS
from inductdb.models.tree import Tree

_KINDS: tuple[type[Model], ...] = (RuleFamily, Tree, Scorecard, Discretization)
KINDS = {model_class.kind: model_class for model_class in _KINDS}

# Tables of the knowledge base, each with the columns that order its rows.
_SHARED_TABLES = dict.fromkeys(("attributes", "required", "rounding", "links", "terms"), ("position",)) | {
    "roles": ("position",),
    "weights": ("rule",),
    **{name: keys for task in TASKS for name, keys in task.tables.items()},
}
TABLES = _SHARED_TABLES | {name: keys for model_class in _KINDS for name, keys in model_class.tables.items()}


def tables_of(kind: str) -> list[str]:
    """Return the tables in which a model of this kind may have rows."""
    return [*_SHARED_TABLES, *KINDS[kind].tables]


def form_text(model: Model) -> str | None:
    """Return the form of a scorecard in words. The other kinds of model have only one form."""
    return model.form.text if isinstance(model, Scorecard) else None


def to_records(model: Model) -> Records:
    columns = list(enumerate((model.target, *model.attributes)))  # The target has position 0.
    attributes = [attribute_record(position, column) for position, column in columns]
    rounding = [
        {"position": position, "attribute": column.name}
        for position, column in columns
        if domain_of(column.type) is Domain.REAL and not column.widens_floats
    ]
    names = model.required if isinstance(model, Predictor) else ()
    required = [{"position": position, "attribute": name} for position, name in enumerate(names, 1)]
    special = [
        {"role": "special", "attribute": column.name, "type": column.type, "numbers": list(map(column.position, codes))}
        for _, column in columns
        if (codes := column.special)
    ]
    roles = [{"position": position, **row} for position, row in enumerate(model.target.role_records() + special, 1)]
    weights = model.target.weight_records(model.counts_by_part)
    shared = {"attributes": attributes, "required": required, "rounding": rounding, "roles": roles, "weights": weights}
    terms = terms_among(attribute.name for attribute in model.attributes)
    shared["links"] = link_records(with_links_above(term.link for term in terms if term.link))
    shared["terms"] = [{"position": position, **term.to_record()} for position, term in enumerate(terms, 1)]
    return {**shared, **model.target.records(model.leaves), **model.records()}


def from_records(kind: str, records: Records) -> Model:
    """Return the model that some rows describe, or raise an error if they are damaged."""
    try:
        rounding = {row["attribute"] for row in records["rounding"]}
        special = {row["attribute"]: row["numbers"] for row in records["roles"] if row["role"] == "special"}
        columns = (read_attribute(row, rounding) for row in records["attributes"])
        target_column, *attributes = (_with_special(column, special.get(column.name, [])) for column in columns)
        attributes = _with_term_names(attributes, records)
        target = next(filter(None, (task.from_records(target_column, records) for task in TASKS)))
        target = replace(target, widens_floats=target_column.widens_floats)
        model = KINDS[kind].from_records(tuple(attributes), target, records)
        required = {row["attribute"] for row in records["required"]}
        if not required <= {attribute.name for attribute in attributes}:
            raise ValueError("it requires a column that is not among its attributes")
        return model.with_required(required) if isinstance(model, Predictor) else model
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise Error(f"its rows do not describe a model ({type(error).__name__}: {error})") from None


def _with_term_names(attributes: list[Attribute], records: Records) -> list[Attribute]:
    links = read_links(records["links"])
    names = {row["attribute"]: RelatedTerm.from_record(row, links).name for row in records["terms"]}
    if any(text != name for text, name in names.items()) or len({name.term.as_of for name in names.values()}) > 1:
        raise ValueError("a related term does not match its text, or has another as-of date than the rest")
    return [replace(attribute, name=names.get(attribute.name, attribute.name)) for attribute in attributes]


def _with_special(column: Attribute, codes: list[object]) -> Attribute:
    if codes and (column.nominal or not column.domain.numeric):
        raise ValueError("only a column of numbers has special codes")
    return replace(column, special=tuple(column.coerce(check_type(code, float)) for code in codes))


def checksum(records: Records) -> str:
    nonempty = {table: rows for table, rows in records.items() if rows}
    # All numbers become floats, since a JSON tool may write 1.0 as 1.
    normalized = json.loads(json.dumps(nonempty), parse_int=float)
    return hashlib.md5(json.dumps(normalized, sort_keys=True).encode(), usedforsecurity=False).hexdigest()
