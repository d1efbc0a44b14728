"""The profiles in an exported model, read with every figure checked. A fault is a ValueError, KeyError or Error."""

from typing import TypeVar

from inductdb.models import Model, Outputs, Predictor, Summary
from inductdb.models.records import MAX_ROWS, Record, typed

T = TypeVar("T")


def read_summary(given: Record, model: Model) -> Summary:
    name, missing = typed(given["attribute"], str), typed(given["missing"], float)
    if not 0 <= missing <= 1:
        raise ValueError("a share is from 0 to 1")
    seen, values, edges = _list(given["seen"], str), _list(given["values"], str), _edges(given["edges"])
    counts = _histogram(given["counts"], len(edges or values or ()))
    if attribute := model.inputs.get(name):
        if edges and (attribute.lists_values or values):
            raise ValueError(f"the profile of {name} has edges, but its values have no order")
        for texts in seen or [], values or []:
            if len(set(map(attribute.coerce, texts))) < len(texts):
                raise ValueError(f"the profile of {name} lists a value twice")
    mean, deviation = _number(given["mean"]), _number(given["deviation"])
    if deviation is not None and deviation < 0:
        raise ValueError("a deviation is not negative")
    return Summary(name, missing, mean, deviation, seen, values, edges, counts, _edges(given["shareable_edges"]))


def read_outputs(given: Record, model: Predictor) -> Outputs:
    rows, part_rows = typed(given["rows"], int), _list(typed(given["part_rows"], list), int) or []
    if len(part_rows) != len(model.answers):
        raise ValueError("its outputs have a number of rows for each rule, leaf or line")
    most = max(part_rows, default=0) if model.parts_overlap else sum(part_rows)
    if not 0 < rows <= MAX_ROWS or min(part_rows, default=0) < 0 or most > rows:
        raise ValueError("the rows of its outputs do not add up")
    if not model.parts_overlap:
        return Outputs(rows, part_rows)
    edges, mean = _edges(typed(given["edges"], list)) or [], _number(given["mean"])
    if mean is not None:
        model.target.admitting(mean)
    return Outputs(rows, part_rows, mean, edges, _histogram(given["counts"], len(edges)))


def _number(given: object) -> float | None:
    return None if given is None else typed(given, float)


def _list(given: object, kind: type[T]) -> list[T] | None:
    return None if given is None else [typed(each, kind) for each in typed(given, list)]


def _edges(given: object) -> list[float] | None:
    edges = _list(given, float)
    if edges and edges != sorted(set(edges)):
        raise ValueError("the edges of a profile rise")
    return edges


def _histogram(given: object, bins: int) -> list[int]:
    """Its bins are followed by three more, as in a Summary."""
    counts = _list(given, int) or []
    if len(counts) != bins + 3 or min(counts) < 0 or not 0 < sum(counts) <= MAX_ROWS:
        raise ValueError("a profile has a number of rows for each of its bins")
    return counts
