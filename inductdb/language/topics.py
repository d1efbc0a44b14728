"""The description of a statement that HELP prints and that tab completion uses."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Topic:
    name: str  # the statement's opening words
    summary: str
    syntax: str
    example: str
    options: Mapping[str, str] = field(default_factory=dict)  # each option of its WITH clause, with its meaning
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the choices of options that take a word
    table_options: tuple[str, ...] = ()  # the options whose value is the name of a table
