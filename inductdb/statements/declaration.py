"""How a statement is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from inductdb.binding.context import Context, Outcome
from inductdb.language import nodes
from inductdb.language.topics import Topic

N = TypeVar("N", bound=nodes.Statement)


@dataclass(frozen=True, kw_only=True)
class Statement(Topic, Generic[N]):
    """The parser, HELP and completion all read this. The grammar has a rule named after each node."""

    node: type[N]
    run: Callable[[N, Context], Outcome]
    parts: tuple[type, ...] = ()  # the nodes of its own clauses
