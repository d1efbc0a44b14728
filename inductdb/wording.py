"""Phrases for messages."""

from collections.abc import Iterable

_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(10), *range(11, 32), *range(127, 160))}


def how_many(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], last: str = "and", most: int = 12) -> str:
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def one_line(text: str) -> str:
    """Text fit for a comment: nothing in it can end the line."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def visible(text: str) -> str:
    """Text with its control characters spelt out, so that it cannot drive a terminal. Line ends stay."""
    return text.translate(_CONTROLS)
