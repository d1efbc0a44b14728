"""Reads the summaries and outputs in the JSON of an exported model, and checks every number in them.

The checksum does not cover these. Anything invalid raises a ValueError, a KeyError or an Error.
"""

from typing import TypeVar

from inductdb.models import Model, Outputs, Predictor, Summary
from inductdb.models.records import MAX_ROWS, Record, check_type

T = TypeVar("T")


def read_summary(record: Record, model: Model) -> Summary:
    name = check_type(record["attribute"], str)
    missing = check_type(record["missing"], float)
    if not 0 <= missing <= 1:
        raise ValueError("a share is from 0 to 1")
    seen = _optional_list(record["seen"], str)
    values = _optional_list(record["values"], str)
    edges = _optional_edges(record["edges"])
    counts = _histogram(record["counts"], len(edges or values or ()))
    if attribute := model.inputs.get(name):
        if edges and (attribute.lists_values or values):
            raise ValueError(f"the profile of {name} has edges, but its values have no order")
        for texts in seen or [], values or []:
            if len(set(map(attribute.coerce, texts))) < len(texts):
                raise ValueError(f"the profile of {name} lists a value twice")
    mean, deviation = _optional_float(record["mean"]), _optional_float(record["deviation"])
    if deviation is not None and deviation < 0:
        raise ValueError("a deviation is not negative")
    shareable_edges = _optional_edges(record["shareable_edges"])
    return Summary(name, missing, mean, deviation, seen, values, edges, counts, shareable_edges)


def read_outputs(record: Record, model: Predictor) -> Outputs:
    rows = check_type(record["rows"], int)
    part_rows = [check_type(count, int) for count in check_type(record["part_rows"], list)]
    if len(part_rows) != len(model.answers):
        raise ValueError("its outputs have a number of rows for each rule, leaf or line")
    # A row reaches only one rule or leaf, but it may match many lines of a scorecard.
    rows_in_parts = max(part_rows, default=0) if model.parts_overlap else sum(part_rows)
    if not 0 < rows <= MAX_ROWS or min(part_rows, default=0) < 0 or rows_in_parts > rows:
        raise ValueError("the rows of its outputs do not add up")
    if not model.parts_overlap:
        return Outputs(rows, part_rows)
    edges = _optional_edges(check_type(record["edges"], list)) or []
    mean = _optional_float(record["mean"])
    if mean is not None:
        model.target.admit_answer(mean)  # raises an Error if the task cannot have such a prediction
    return Outputs(rows, part_rows, mean, edges, _histogram(record["counts"], len(edges)))


def _optional_float(value: object) -> float | None:
    return None if value is None else check_type(value, float)


def _optional_list(value: object, kind: type[T]) -> list[T] | None:
    return None if value is None else [check_type(item, kind) for item in check_type(value, list)]


def _optional_edges(value: object) -> list[float] | None:
    edges = _optional_list(value, float)
    if edges and edges != sorted(set(edges)):
        raise ValueError("the edges of a profile rise")
    return edges


def _histogram(value: object, n_bins: int) -> list[int]:
    """Read the counts of a histogram. Three extra counts follow those of its bins or values, as in a Summary."""
    counts = _optional_list(value, int) or []
    if len(counts) != n_bins + 3 or min(counts) < 0 or not 0 < sum(counts) <= MAX_ROWS:
        raise ValueError("a profile has a number of rows for each of its bins")
    return counts
