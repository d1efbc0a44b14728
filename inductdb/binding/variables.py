"""Replaces each `$name` in a statement by the variable's value, before the statement is parsed.

The value is quoted as whatever fits at that point: a number, a text, a name, a file and so on. It always stays one
thing, so it cannot change what the statement does. A value may be a secret, so a model's history records the statement
as it was written, with `$name` in it.
"""

from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.errors import Error, errors_at
from inductdb.language.scripts import block_kind
from inductdb.language.tokens import Kind, Token, significant
from inductdb.sql_text import fold_case
from inductdb.storage import variables


class BoundStatement(NamedTuple):
    """A statement with values in place of its variables.

    `offsets` has a pair for the start of the statement, and then for the start and the end of each value. The first
    of a pair is the offset in `script`, and the second that in the script as it was written.
    """

    script: str
    tokens: list[Token]
    offsets: Sequence[tuple[int, int]] = ((0, 0),)

    @property
    def text(self) -> str:
        return self.script[self.tokens[0].start : self.tokens[-1].end]

    def written_offset(self, offset: int) -> int:
        """Return where an offset lies in the script as it was written. One inside a value leads to its `$`."""
        index = bisect(self.offsets, offset, key=lambda pair: pair[0]) - 1
        start, written_start = self.offsets[index]
        is_inside_value = index % 2 == 1
        return written_start if is_inside_value else written_start + offset - start


@contextmanager
def substitute_variables(
    tokens: list[Token], context: Context, parameters: Collection[str] = ()
) -> Iterator[BoundStatement]:
    """Yield a statement with its variables replaced, except those that are named in `parameters`.

    An error that is raised inside the `with` is made to point into the script as it was written.
    """
    script = context.script.text
    parameter_names = set(map(fold_case, parameters))
    indexes = [index for index in _variable_indexes(tokens) if fold_case(tokens[index + 1].name) not in parameter_names]
    # The statements of a block are handled one by one as they run, since the block may set their variables.
    if not indexes or block_kind(tokens, 0) or _is_prepare(tokens):
        yield BoundStatement(script, tokens)
        return
    from inductdb.binding.variable_values import format_value  # it imports the grammar and the learners' options

    current_values = variables.current(context.engine)
    text, copied_up_to, end = "", tokens[0].start, tokens[-1].end
    offsets = [(0, copied_up_to)]
    for index in indexes:
        dollar, name = tokens[index], tokens[index + 1]
        text += script[copied_up_to : dollar.start]
        with errors_at(dollar.start):
            value = format_value(name.name, current_values, list(significant(text)), context)
        neighbours = (*tokens[index - 1 : index], *tokens[index + 2 : index + 3])
        if value.startswith("'") and any(token.kind is Kind.STRING for token in neighbours):
            value = f"({value})"  # SQL would join two texts on two lines into one
        # Spaces keep the value from merging with its neighbours into one token.
        if _could_join(text[-1:]):
            value = f" {value}"
        if _could_join(script[name.end : end][:1]):
            value = f"{value} "
        offsets += [(len(text), dollar.start), (len(text) + len(value), name.end)]
        text += value
        copied_up_to = name.end
    text += script[copied_up_to:end]
    statement = BoundStatement(text, list(significant(text)), offsets)
    try:
        yield statement
    except Error as error:
        if error.at is not None and error.line is None:
            error.at = statement.written_offset(error.at)
        raise


def values_named_in(text: str, context: Context) -> dict[str, str]:
    """Return the value, as text, of each variable that a text names."""
    tokens = list(significant(text))
    names = [fold_case(tokens[index + 1].name) for index in _variable_indexes(tokens)]
    current_values = variables.current(context.engine) if names else {}
    return {
        name: value for name in names if name in current_values and (value := current_values[name].text) is not None
    }


def _is_prepare(tokens: list[Token]) -> bool:
    """Return whether a statement is a PREPARE, in which `$name` is a parameter and no variable."""
    words = (token.word for token in tokens if token.word not in ("EXPLAIN", "ANALYZE", "ANALYSE"))
    return next(words, "") == "PREPARE"


def _could_join(neighbour: str) -> bool:
    return neighbour not in " \n(){}[],@"


def _variable_indexes(tokens: list[Token]) -> Iterator[int]:
    """Yield the index of the `$` of each variable."""
    for index, (dollar, name) in enumerate(pairwise(tokens)):
        if dollar.word == "$" and name.start == dollar.end and name.kind in (Kind.WORD, Kind.QUOTED):
            yield index
