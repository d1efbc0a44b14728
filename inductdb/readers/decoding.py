"""Bytes to text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from inductdb.errors import Error

# Only these are told apart reliably in a short file. Sampling a single character leaves the choice to
# which of them decodes all the bytes, UTF-8 first, rather than to how natural the text looks.
_GUESSING = {"cp_isolation": ["utf_8", "utf_16", "cp1252"], "steps": 1, "chunk_size": 1, "threshold": 10.0}
_FAULTS = (UnicodeError, LookupError, EOFError, zlib.error)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text, with every line end as a line feed, and the encoding that it was read in."""
    from charset_normalizer import from_bytes

    try:
        content = gzip.decompress(path.read_bytes()) if is_packed(path) else path.read_bytes()
        if encoding is None:
            match = from_bytes(content, preemptive_behaviour=False, **_GUESSING).best()  # type: ignore[arg-type]
            encoding = match.encoding if match else "utf_8"
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except OSError as failure:
        raise Error(f"{path}: {(failure.strerror or str(failure)).lower()}") from None
    except _FAULTS as failure:
        raise Error(f"{failure}; name its encoding, as in WITH (encoding = 'cp1250')") from None
    if "\0" in text:
        raise Error("it is not text, or needs its encoding named, as in WITH (encoding = 'utf-16-le')")
    return text, encoding


def _open(path: Path, encoding: str = "utf-8-sig") -> TextIO:
    return gzip.open(path, "rt", encoding=encoding) if is_packed(path) else path.open(encoding=encoding)


def has_byte_order_mark(path: Path) -> bool:
    with _open(path, "utf-8") as file:
        return file.read(1) == "\ufeff"


def lines_of(path: Path) -> Iterator[str]:
    with _open(path) as file:
        yield from file


def line_ends(path: Path) -> str | tuple[str, ...] | None:
    """The line end of a file of UTF-8 text, or several if it mixes them. None for any other file."""
    with suppress(*_FAULTS), _open(path) as file:
        if not any("\0" in chunk for chunk in iter(lambda: file.read(2**20), "")):
            return file.newlines or "\n"
    return None
