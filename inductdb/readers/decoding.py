"""Bytes to text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from inductdb.errors import Error

# With more candidates than these, chardet takes short Western files for Central European ones.
_LEGACY_ENCODINGS = ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]
_NON_LATIN_WORD = re.compile(rb"(?!.*[A-Za-z]{2}).*([\x80-\xff])(?!\1)[\x80-\xff]")
_FAULTS = (ValueError, LookupError, EOFError, zlib.error)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """A file's text, with every line end as a line feed, and the encoding that it was read in."""
    try:
        content = gzip.decompress(path.read_bytes()) if is_packed(path) else path.read_bytes()
        encoding = encoding or _encoding_of(content)
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except OSError as failure:
        raise Error(f"{path}: {(failure.strerror or str(failure)).lower()}") from None
    except UnicodeDecodeError as failure:
        before = failure.object[: failure.start].decode(encoding or "utf-8", "replace")
        raise Error(
            f"line {_last_line(before)} holds the byte 0x{failure.object[failure.start]:02X}, which is not valid "
            f"{encoding}; correct the line, or name the file's encoding, as in WITH (encoding = 'cp1250')"
        ) from None
    except _FAULTS as failure:
        raise Error(str(failure)) from None
    if "\0" in text:
        raise Error(
            f"line {_last_line(text[: text.index(chr(0))])} holds a NUL character; remove it, "
            "or name the file's encoding, as in WITH (encoding = 'utf-16-le')"
        )
    return text, encoding


def _last_line(text: str) -> int:
    return 1 + len(re.findall(r"\r\n?|\n", text))


def _encoding_of(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # A file that is mostly UTF-8 has a damaged line. Any other encoding would garble all the rest.
    valid = content.decode("utf-8", "ignore")
    non_ascii_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    if content.startswith(codecs.BOM_UTF8) or non_ascii_characters >= len(content) - len(valid.encode()):
        return "utf-8"
    import chardet

    # chardet sees only the words that could be in another script, since a table's numbers and repeats mislead it.
    words = dict.fromkeys(match[0] for match in re.finditer(rb'[^\s,;"]+', content) if not match[0].isascii())
    sample = b" ".join(filter(_NON_LATIN_WORD.match, words))
    found = chardet.detect(
        sample, include_encodings=_LEGACY_ENCODINGS, compat_names=False, empty_input_encoding="cp1252"
    )
    return found["encoding"] or "cp1252"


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
