"""Users' files as relations. The ending of a file's name says which reader it needs."""

import glob
import re
from collections.abc import Callable, Collection
from pathlib import Path

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.readers import declared, delimited, sheets
from inductdb.readers.reading import Reading, ReadOptions
from inductdb.storage.engine import Engine, SqlError
from inductdb.storage.open_files import require_no_database

__all__ = ["ReadOptions", "read"]


def read(
    engine: Engine, name: str, options: ReadOptions, notice: Callable[[str], None], text: Collection[str] = ()
) -> str:
    """A relation with a file's rows, good until the statement ends. The `text` columns are left as text."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    reading = Reading(engine, path, options, notice, text)
    try:
        require_no_database(engine, path)
        if not path.stat() or path.is_dir():
            raise Error("it is a folder")
        return _READERS.get(reading.suffix, _text_file)(reading)
    except OSError as failure:
        raise Error(f"cannot read {literal(name)}: {(failure.strerror or str(failure)).lower()}") from None
    except Error as error:
        cause = re.split(r"\n\s*(?:Possible|Try)", error.message)[0] if isinstance(error, SqlError) else error.message
        raise Error(f"cannot read {literal(name)}: {cause}") from None


def _parquet(reading: Reading) -> str:
    reading.allow()
    relation = f"read_parquet({literal(glob.escape(str(reading.path.absolute())))}, hive_partitioning = false)"
    reading.engine.columns(relation)
    return relation


def _json(reading: Reading) -> str:
    reading.allow("encoding")
    with reading.staged(reading.text()) as path:
        # Dates are left as text here, since DuckDB would guess which number is the day.
        settings = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0, records = true"
        never = "dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%dT%H:%M:%S', maximum_object_size = 1073741824"
        return reading.engine.temporary(f"SELECT * FROM read_json({path}, {settings}, {never})")


def _text_file(reading: Reading) -> str:
    if reading.suffix in (".names", ".data", ".test") and (names := declared.names_beside(reading)):
        return declared.c45(reading, names)
    text = reading.text()
    return declared.arff(reading, text) if declared.is_arff(reading, text) else delimited.table(reading, text)


_READERS: dict[str, Callable[[Reading], str]] = {
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), sheets.table),
}
