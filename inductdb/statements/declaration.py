"""The declaration that each statement's module ends with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from inductdb.binding.context import Context, Outcome
from inductdb.language import nodes
from inductdb.language.topics import Topic

N = TypeVar("N", bound=nodes.Statement)


@dataclass(frozen=True, kw_only=True)
class Statement(Topic, Generic[N]):
    """A statement's node, the function that runs it, and its help. The parser, HELP and completion read this.

    The grammar has a rule named after `node`, and one named after each of `parts`, which are the nodes of the clauses
    that only this statement has.
    """

    node: type[N]
    run: Callable[[N, Context], Outcome]
    parts: tuple[type, ...] = ()
