"""A model as boxes and arrows, for whatever draws it."""

from typing import Literal, NamedTuple


class Box(NamedTuple):
    name: str
    lines: tuple[str, ...]
    role: Literal["question", "answer", "unknown"]


class Arrow(NamedTuple):
    start: str
    end: str
    label: str
