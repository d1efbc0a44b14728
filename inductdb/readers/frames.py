"""Prepares pandas and Arrow objects that DuckDB cannot read as they are."""

import sys
from typing import Any

import numpy as np


def prepare_frame(frame: Any) -> Any:
    """Return a frame that DuckDB can read, without changing the original.

    Intervals and ordered categories will be read as ENUMs, and periods as the timestamps at which they start. Sparse
    columns become dense.
    """
    if (arrow := sys.modules.get("pyarrow")) and isinstance(frame, arrow.RecordBatchReader):
        return frame.read_all()  # a stream can be read only once, but a statement reads its source several times
    pandas = sys.modules.get("pandas")  # if this is a DataFrame, pandas has been imported already
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        return frame
    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, position]
        if isinstance(dtype, pandas.SparseDtype):
            frame.isetitem(position, column.sparse.to_dense())
        elif isinstance(dtype, pandas.PeriodDtype):
            frame.isetitem(position, column.dt.to_timestamp())
        elif isinstance(dtype, pandas.IntervalDtype):
            frame.isetitem(position, column.astype("category").cat.as_ordered().cat.rename_categories(str))
        elif isinstance(dtype, pandas.CategoricalDtype):
            has_custom_order = dtype.ordered and not dtype.categories.is_monotonic_increasing
            if has_custom_order or isinstance(dtype.categories, pandas.IntervalIndex):
                frame.isetitem(position, column.cat.rename_categories(str))
        elif pandas.api.types.is_object_dtype(dtype) and pandas.api.types.infer_dtype(column) != "string":
            # DuckDB would make text of NumPy's numbers.
            values = [value.item() if isinstance(value, np.number | np.bool_) else value for value in column]
            frame.isetitem(position, pandas.Series(values, index=column.index, dtype=object))
    return frame
