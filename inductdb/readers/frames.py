"""Frames that DuckDB cannot read as they are."""

import sys
from typing import Any

import numpy as np


def readable(frame: Any) -> Any:
    """A frame with intervals and ranked categories as ENUMs, periods as their first moments, and no sparse column."""
    if (arrow := sys.modules.get("pyarrow")) and isinstance(frame, arrow.RecordBatchReader):
        return frame.read_all()  # a stream can be read but once, and a statement reads its source several times
    pandas = sys.modules.get("pandas")  # whoever has a frame has imported it
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        return frame
    frame = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, place]
        if isinstance(dtype, pandas.SparseDtype):
            frame.isetitem(place, column.sparse.to_dense())
        elif isinstance(dtype, pandas.PeriodDtype):
            frame.isetitem(place, column.dt.to_timestamp())
        elif isinstance(dtype, pandas.IntervalDtype):
            frame.isetitem(place, column.astype("category").cat.as_ordered().cat.rename_categories(str))
        elif isinstance(dtype, pandas.CategoricalDtype):
            has_own_order = dtype.ordered and not dtype.categories.is_monotonic_increasing
            if has_own_order or isinstance(dtype.categories, pandas.IntervalIndex):
                frame.isetitem(place, column.cat.rename_categories(str))
        elif pandas.api.types.is_object_dtype(dtype) and pandas.api.types.infer_dtype(column) != "string":
            # DuckDB would make text of NumPy's numbers.
            values = [each.item() if isinstance(each, np.number | np.bool_) else each for each in column]
            frame.isetitem(place, pandas.Series(values, index=column.index, dtype=object))
    return frame
