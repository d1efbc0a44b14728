"""Frames that DuckDB cannot read as they are."""

import sys
from typing import Any


def readable(frame: Any) -> Any:
    """A frame with intervals as an ENUM, periods as their first moments, and sparse columns dense."""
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
        elif isinstance(dtype, pandas.CategoricalDtype) and isinstance(dtype.categories, pandas.IntervalIndex):
            frame.isetitem(place, column.cat.rename_categories(str))
    return frame
