"""What HELP and completion know of a statement."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Topic:
    name: str  # its opening words
    summary: str
    syntax: str
    example: str
    options: Mapping[str, str] = field(default_factory=dict)  # of its WITH clause, and what each means
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # that some options may be
    table_options: tuple[str, ...] = ()  # those that name a table
