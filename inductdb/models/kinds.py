"""The kinds of model, and any of them as rows and back. A new kind is a module, and a line here."""

import hashlib
import json
from dataclasses import replace

from inductdb.errors import Error
from inductdb.models.attributes import Domain, domain_of
from inductdb.models.discretization import Discretization
from inductdb.models.model import Model, Predictor
from inductdb.models.records import Records, attribute_record, read_attribute
from inductdb.models.rulefamily import RuleFamily
from inductdb.models.scorecard import Scorecard
from inductdb.models.tasks import TASKS
from inductdb.models.tree import Tree

_KINDS: tuple[type[Model], ...] = (RuleFamily, Tree, Scorecard, Discretization)
KINDS = {each.kind: each for each in _KINDS}

# Tables of the knowledge base, each with the columns that order its rows.
_SHARED_TABLES = {"attributes": ("position",), "required": ("position",), "rounding": ("position",)} | {
    name: keys for each in TASKS for name, keys in each.tables.items()
}
TABLES = _SHARED_TABLES | {name: keys for each in _KINDS for name, keys in each.tables.items()}


def tables_of(kind: str) -> list[str]:
    return [*_SHARED_TABLES, *KINDS[kind].tables]


def to_records(model: Model) -> Records:
    columns = list(enumerate((model.target, *model.attributes)))
    attributes = [attribute_record(*each) for each in columns]
    rounding = [
        {"position": position, "attribute": column.name}
        for position, column in columns
        if domain_of(column.type) is Domain.REAL and not column.widens_floats
    ]
    names = model.required if isinstance(model, Predictor) else ()
    required = [{"position": position, "attribute": name} for position, name in enumerate(names, 1)]
    shared = {"attributes": attributes, "required": required, "rounding": rounding}
    return {**shared, **model.target.records(model.leaves), **model.records()}


def from_records(kind: str, records: Records) -> Model:
    try:
        rounding = {row["attribute"] for row in records["rounding"]}
        column, *attributes = (read_attribute(row, rounding) for row in records["attributes"])
        target = next(filter(None, (each.from_records(column, records) for each in TASKS)))
        target = replace(target, widens_floats=column.widens_floats)
        model = KINDS[kind].from_records(tuple(attributes), target, records)
        required = {row["attribute"] for row in records["required"]}
        if not required <= {attribute.name for attribute in attributes}:
            raise ValueError("it requires a column that is not among its attributes")
        return model.requiring(required) if isinstance(model, Predictor) else model
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, AttributeError) as fault:
        raise Error(f"its rows do not describe a model ({type(fault).__name__}: {fault})") from None


def checksum(records: Records) -> str:
    # All numbers as floats, since a JSON tool may write 1.0 as 1.
    filled = json.loads(json.dumps({table: rows for table, rows in records.items() if rows}), parse_int=float)
    return hashlib.md5(json.dumps(filled, sort_keys=True).encode(), usedforsecurity=False).hexdigest()
