"""A model as boxes and arrows, which an exporter can draw."""

from typing import Literal, NamedTuple


class Box(NamedTuple):
    """A box with some lines of text. Arrows refer to it by its name, which is not shown."""

    name: str
    lines: tuple[str, ...]
    role: Literal["question", "answer", "unknown"]


class Arrow(NamedTuple):
    start: str
    end: str
    label: str
