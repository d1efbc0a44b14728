"""Converts columns of Python objects, so that a row's value never depends on the other rows in its batch.

pandas gives a column one type for all its rows: 2 stays 2 beside '3+', but becomes 2.0 beside NaN. So the type that a
column had in training decides how each new value is read.
"""

from typing import Any

import numpy as np
import pandas as pd

from inductdb.errors import Error
from inductdb.models import Attribute, Domain
from inductdb.models.codes import find_codes
from inductdb.sql_text import identifier, literal


def convert_for_training(column: pd.Series) -> pd.Series:
    """Return a column with a type that DuckDB can read. One that mixes text with other values becomes text."""
    if isinstance(column.dtype, pd.CategoricalDtype) and _is_mixed(column.cat.categories):
        categories = list(dict.fromkeys(map(_value_as_text, column.cat.categories)))
        return _as_text(column).astype(pd.CategoricalDtype(categories, column.cat.ordered))
    return _as_text(column) if _is_mixed(column) else _infer_dtype(column)


def convert_for_prediction(column: pd.Series, attribute: Attribute | None) -> pd.Series:
    """Return a column with the type that it had in training. `attribute` is None if the model does not read it."""
    if attribute and attribute.domain is Domain.TEXT:
        _require_same_spelling(column, attribute)
        return _as_text(column)
    column = _infer_dtype(column)
    if attribute and attribute.domain.numeric and not pd.api.types.is_numeric_dtype(column):
        try:
            return pd.to_numeric(column.astype(object).where(column.notna(), None))
        except (TypeError, ValueError) as cause:
            raise Error(f"{identifier(attribute.name)} held numbers in training: {cause}") from None
    return column


def _is_mixed(values: pd.Series | pd.Index) -> bool:
    return pd.api.types.infer_dtype(values).startswith("mixed") and any(isinstance(value, str) for value in values)


def _infer_dtype(column: pd.Series) -> pd.Series:
    """Give a column of objects its natural dtype, and turn durations into seconds."""
    column = column.infer_objects()
    return column.dt.total_seconds() if pd.api.types.is_timedelta64_dtype(column) else column


def _as_text(column: pd.Series) -> pd.Series:
    cells = zip(column, column.isna(), strict=True)
    texts = [None if is_missing else _value_as_text(value) for value, is_missing in cells]
    return pd.Series(texts, index=column.index, dtype=object)


def _value_as_text(value: Any) -> str:
    """Return a value as text, in which 2.0 is "2"."""
    is_whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if is_whole else value)


def _require_same_spelling(column: pd.Series, attribute: Attribute) -> None:
    """Refuse the number 7 where training had the text '007', or True where it had 'yes', as PREDICT does.

    No rule on that text would match the value. The model's own SQL cannot notice, since it is given the column as text.
    """
    unseen = {_value_as_text(value) for value in column.dropna() if not isinstance(value, str)}
    unseen.difference_update(attribute.values)
    if not unseen:
        return
    known_by_number = {number: known for known in attribute.values for number in _numbers_read_from(str(known))}
    for text in sorted(unseen):
        for number in _numbers_read_from(text):
            if number in known_by_number:
                raise Error(
                    f"{identifier(attribute.name)} holds {text} where training had the text "
                    f"{literal(known_by_number[number])}; give this column as text"
                )


def _numbers_read_from(text: str) -> list[float]:
    """Return the number that a reader might turn some text into, with 1 for true, or an empty list."""
    codes = find_codes([text])
    return codes.numbers if codes else []
