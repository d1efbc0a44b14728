"""Decodes a file's bytes as text. A gzipped file is unpacked, and an encoding that is not named is detected."""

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

_LATIN_ENCODINGS = ["cp1252", "cp1250", "cp1254"]
_NON_LATIN_ENCODINGS = "cp1251 koi8-r cp866 iso8859-5 cp1253 cp1255 cp1256 cp874 cp932 euc_jp cp949 gb18030 big5"
# A guess is clear if its confidence beats the runner-up's by this margin or, given several words, by this factor.
# On tables of names and towns, few wrong guesses did either.
_CLEAR_MARGIN, _CLEAR_FACTOR = 0.1, 8
# These match words of Western text: an accented letter beside a plain one, or signs such as ° beside letters or digits.
_ACCENTED = re.compile(rb"(?!.*[\x80-\xff]{3}).*([A-Za-z][\xc0-\xff]|[\xc0-\xff][A-Za-z]).*")
_WITH_SIGNS = re.compile(
    rb"(?!.*[\x80-\xff]{3})(?=.*([A-Za-z]{2}|[\d/]))[^\xc0-\xd6\xd8-\xf6\xf8-\xff]*|[ -~]*([\x80-\xbf\xd7])\2*[ -~]*"
)
_DECODING_ERRORS = (ValueError, LookupError, EOFError, zlib.error)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_text(path: Path, encoding: str | None = None) -> tuple[str, str]:
    """Return a file's text, with line feeds as its line ends, and the encoding that it was read in."""
    try:
        content = gzip.decompress(path.read_bytes()) if is_gzipped(path) else path.read_bytes()
        encoding = encoding or _detect_encoding(content)
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except OSError as failure:
        raise Error(f"{path}: {(failure.strerror or str(failure)).lower()}") from None
    except UnicodeDecodeError as failure:
        before = failure.object[: failure.start].decode(encoding or "utf-8", "replace")
        raise Error(
            f"line {_count_lines(before)} holds the byte 0x{failure.object[failure.start]:02X}, which is not valid "
            f"{encoding}; correct the line, or name the file's encoding, as in WITH (encoding = 'cp1250')"
        ) from None
    except _DECODING_ERRORS as failure:
        raise Error(str(failure)) from None
    if "\0" in text:
        before = text.partition("\0")[0]
        raise Error(
            f"line {_count_lines(before)} holds a NUL character; remove it, "
            "or name the file's encoding, as in WITH (encoding = 'utf-16-le')"
        )
    return text, encoding


def _count_lines(text: str) -> int:
    return 1 + len(re.findall(r"\r\n?|\n", text))


def _detect_encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # A file that is mostly UTF-8 has a damaged line. Any other encoding would garble all the rest.
    valid_text = content.decode("utf-8", "ignore")
    n_valid_non_ascii = len(valid_text) - len(valid_text.encode("ascii", "ignore"))
    n_invalid_bytes = len(content) - len(valid_text.encode())
    if content.startswith(codecs.BOM_UTF8) or n_valid_non_ascii >= n_invalid_bytes:
        return "utf-8"
    return _detect_legacy_encoding(content)


def _detect_legacy_encoding(content: bytes) -> str:
    """Return the encoding of text that is not Unicode, or raise an Error if that is in doubt.

    Text in Latin letters is taken as Western European. If it clearly is not, the user must name its encoding. Other
    scripts need a clear guess.
    """
    # Each word counts once, since a table's numbers and repeated values mislead chardet.
    words = list(dict.fromkeys(match[0] for match in re.finditer(rb'[^\s,;"]+', content) if not match[0].isascii()))
    accented = set(filter(_ACCENTED.fullmatch, words))
    non_latin = [word for word in words if word not in accented and not _WITH_SIGNS.fullmatch(word)]
    is_one_character = len(set(b"".join(non_latin))) == 1

    if len(non_latin) <= len(accented) or is_one_character:
        best, confidence, runner_up = _guess_encoding(words, _LATIN_ENCODINGS)
        is_clear = confidence - runner_up >= _CLEAR_MARGIN
        if not best or not is_clear or content.decode(best, "replace") == content.decode("cp1252", "replace"):
            return "cp1252"
    else:
        best, confidence, runner_up = _guess_encoding(non_latin, _NON_LATIN_ENCODINGS.split())
        wins_by_margin = confidence - runner_up >= _CLEAR_MARGIN
        wins_by_factor = len(non_latin) > 1 and confidence > _CLEAR_FACTOR * max(runner_up, 0.002)
        # Single letters, such as those of a sex or a grade, fit too many encodings.
        if best and (wins_by_margin or wins_by_factor) and max(map(len, non_latin)) > 1:
            return best
    raise Error(
        "it is not UTF-8, and its encoding is in doubt; name it, as in WITH (encoding = 'cp1252') for Western "
        "European text, 'cp1250' for Central European or 'cp1251' for Cyrillic"
    )


def _guess_encoding(words: list[bytes], candidates: list[str]) -> tuple[str | None, float, float]:
    """Return the candidate that chardet finds likeliest, its confidence, and the confidence of the runner-up."""
    import chardet

    best, *others = chardet.detect_all(
        b" ".join(words),
        ignore_threshold=True,
        include_encodings=candidates,
        compat_names=False,
        no_match_encoding=None,
    )
    return best["encoding"], best["confidence"], others[0]["confidence"] if others else 0


def _open(path: Path, encoding: str = "utf-8-sig") -> TextIO:
    return gzip.open(path, "rt", encoding=encoding) if is_gzipped(path) else path.open(encoding=encoding)


def has_byte_order_mark(path: Path) -> bool:
    with _open(path, "utf-8") as file:
        return file.read(1) == "\ufeff"


def read_lines(path: Path) -> Iterator[str]:
    with _open(path) as file:
        yield from file


def utf8_line_ends(path: Path) -> str | tuple[str, ...] | None:
    """Return a file's line end, or a tuple if it mixes several. Return None if the file is not UTF-8 text."""
    with suppress(*_DECODING_ERRORS), _open(path) as file:
        if not any("\0" in chunk for chunk in iter(lambda: file.read(2**20), "")):
            return file.newlines or "\n"
    return None
