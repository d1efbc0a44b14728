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

_LATIN = ["cp1252", "cp1250", "cp1254"]
_OTHER_SCRIPTS = "cp1251 koi8-r cp866 iso8859-5 cp1253 cp1255 cp1256 cp874 cp932 euc_jp cp949 gb18030 big5"
# A guess is clear if its confidence exceeds the next one's by the lead or, over several words, by the ratio.
# On tables of names and towns, few wrong guesses did.
_CLEAR_LEAD, _CLEAR_RATIO = 0.1, 8
# Words as they look in Western text: an accented letter beside a plain one, or a few signs beside letters or digits.
_ACCENTED = re.compile(rb"(?!.*[\x80-\xff]{3}).*([A-Za-z][\xc0-\xff]|[\xc0-\xff][A-Za-z]).*")
_WITH_SIGNS = re.compile(
    rb"(?!.*[\x80-\xff]{3})(?=.*([A-Za-z]{2}|[\d/]))[^\xc0-\xd6\xd8-\xf6\xf8-\xff]*|[ -~]*([\x80-\xbf\xd7])\2*[ -~]*"
)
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
    return _legacy_encoding(content)


def _legacy_encoding(content: bytes) -> str:
    """Text in Latin letters is Western unless it plainly is not. Other scripts are read only if the guess is clear."""
    import chardet

    # chardet sees each word once, since a table's numbers and repeats mislead it.
    words = list(dict.fromkeys(each[0] for each in re.finditer(rb'[^\s,;"]+', content) if not each[0].isascii()))
    accented = set(filter(_ACCENTED.fullmatch, words))
    others = [word for word in words if word not in accented and not _WITH_SIGNS.fullmatch(word)]
    is_latin = len(others) <= len(accented) or len(set(b"".join(others))) == 1
    sample, candidates = (words, _LATIN) if is_latin else (others, _OTHER_SCRIPTS.split())
    guesses = chardet.detect_all(
        b" ".join(sample),
        ignore_threshold=True,
        include_encodings=candidates,
        compat_names=False,
        no_match_encoding=None,
    )
    best, (first, second, *_) = guesses[0]["encoding"], [*(each["confidence"] for each in guesses), 0]
    has_lead = first - second >= _CLEAR_LEAD
    if is_latin and not (best and has_lead and content.decode(best, "replace") != content.decode("cp1252", "replace")):
        return "cp1252"
    is_clear = has_lead or (len(others) > 1 and first > _CLEAR_RATIO * max(second, 0.002))
    # Single letters, such as those of a sex or a grade, fit too many encodings.
    if not is_latin and best and is_clear and max(map(len, others)) > 1:
        return best
    raise Error(
        "it is not UTF-8, and its encoding is in doubt; name it, as in WITH (encoding = 'cp1252') for Western "
        "European text, 'cp1250' for Central European or 'cp1251' for Cyrillic"
    )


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
