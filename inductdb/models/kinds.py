"""The kinds of model, and any of them as rows and back. A new kind is a module, and a line here."""

import hashlib
import json

from inductdb.errors import Error
from inductdb.models.discretization import Discretization
from inductdb.models.model import Model, Predictor
from inductdb.models.questions import QUESTIONS
from inductdb.models.records import Records, attribute_record, read_attribute
from inductdb.models.rulefamily import RuleFamily
from inductdb.models.scorecard import Scorecard
from inductdb.models.tree import Tree

_KINDS: tuple[type[Model], ...] = (RuleFamily, Tree, Scorecard, Discretization)
KINDS = {each.kind: each for each in _KINDS}

# Tables of the knowledge base, each with the columns that order its rows.
_SHARED_TABLES = {"attributes": ("position",), "required": ("position",)} | {
    name: keys for each in QUESTIONS for name, keys in each.tables.items()
}
TABLES = _SHARED_TABLES | {name: keys for each in _KINDS for name, keys in each.tables.items()}


def tables_of(kind: str) -> list[str]:
    return [*_SHARED_TABLES, *KINDS[kind].tables]


def to_records(model: Model) -> Records:
    attributes = [attribute_record(*each) for each in enumerate((model.target, *model.attributes))]
    names = model.required if isinstance(model, Predictor) else ()
    required = [{"position": position, "attribute": name} for position, name in enumerate(names, 1)]
    return {"attributes": attributes, "required": required, **model.target.records(model.leaves), **model.records()}


def from_records(kind: str, records: Records) -> Model:
    try:
        column, *attributes = map(read_attribute, records["attributes"])
        target = next(filter(None, (each.from_records(column, records) for each in QUESTIONS)))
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
