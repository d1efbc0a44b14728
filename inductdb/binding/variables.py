"""Replaces each `$name` in a statement by the variable's value, before the statement is parsed.

The value is quoted as whatever fits at that point: a number, a text, a name, a file and so on. It always stays one
thing, so it cannot change what the statement does. A value may be a secret, so a model's history records the statement
as it was written, with `$name` in it.
"""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language.grammar import TokenReader, keywords
from inductdb.language.scripts import block_kind
from inductdb.language.tokens import Kind, Token, significant
from inductdb.learners.registry import METHODS
from inductdb.models import Domain, domain_of
from inductdb.sql_text import fold_case, identifier, literal, quoted
from inductdb.storage import tables, variables
from inductdb.storage.variables import VariableValue

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_VERSIONED = re.compile(r"(.+)@([0-9]+|approved|latest)", re.IGNORECASE | re.DOTALL)
_WORDS_OF_CONTEXT = 40
# The places in SQL where DuckDB takes only a plain number, or only plain text, and no CAST. Both patterns are matched
# against the last words before a variable, joined by spaces, with "_" for each literal.
_BEFORE_A_NUMBER = re.compile(
    r"(^| )(LIMIT|SAMPLE|TABLESAMPLE|START( WITH)?|INCREMENT( BY)?|MINVALUE|MAXVALUE"
    r"|(SAMPLE|TABLESAMPLE|RESERVOIR|BERNOULLI|SYSTEM|REPEATABLE) \(|\( (RESERVOIR|BERNOULLI|SYSTEM) ,"
    r"|(DECIMAL|DEC|NUMERIC|VARCHAR|CHAR|FLOAT|TIMESTAMP) \(( _ ,)?|(\w*INT|INTEGER|FLOAT|DOUBLE) \[)$"
)
_BEFORE_TEXT = re.compile(
    r"(^| )(DATE|TIME|TIMETZ|TIMESTAMP|TIMESTAMPTZ|ZONE|ATTACH|DATABASE|IS|LIKE|ILIKE|GLOB|SIMILAR TO"
    r"|(QUERY_TABLE|COLUMNS|READ_\w+) \(( \[( _ ,)*)?)$"
)
_TEMPORAL_KEYWORDS = {
    Domain.DATE: "DATE",
    Domain.TIME: "TIME",
    Domain.TIMESTAMP: "TIMESTAMP",
    Domain.INSTANT: "TIMESTAMPTZ",
}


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
    current_values = variables.current(context.engine)
    text, copied_up_to, end = "", tokens[0].start, tokens[-1].end
    offsets = [(0, copied_up_to)]
    for index in indexes:
        dollar, name = tokens[index], tokens[index + 1]
        text += script[copied_up_to : dollar.start]
        with errors_at(dollar.start):
            value = _format_value(name.name, current_values, list(significant(text)), context)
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


def _format_value(name: str, current_values: dict[str, VariableValue], before: list[Token], context: Context) -> str:
    """Return the text that replaces a variable, which depends on the tokens that come `before` it."""
    if (content := current_values.get(fold_case(name))) is None:
        raise Error(f"${name} is not set{suggestion(name, current_values) or '; SET VARIABLE, or --set, sets it'}")
    reader = _reader_at(before, context)
    if reader is None:
        return _format_for_sql(name, content, before)
    if content.text is None or domain_of(content.type) is None or "\0" in content.text:
        holding = "NULL" if content.text is None else f"a {content.type}"
        raise Error(f"${name} holds {holding}, and here it must be one name, number or text")
    return _format_for_statement(content.text, content.type, reader, before, context)


def _reader_at(before: list[Token], context: Context) -> TokenReader | None:
    """Return the parser's state at the end of some tokens, or None if they end in SQL and not in our statement."""
    parser = context.interpreter.parser
    open_parentheses: list[int] = []
    for index, token in enumerate(before):
        if token.word == "(":
            open_parentheses.append(index)
        elif token.word == ")" and open_parentheses:
            open_parentheses.pop()
    # The innermost statement is tried first, and the whole one last.
    nested_starts = [index + 1 for index in reversed(open_parentheses) if parser.opens_a_query(before, index)]
    for start in [*nested_starts, 0]:
        if before[start:] and parser.statement_name(before[start:]):
            try:
                return TokenReader(before[start:])
            except Error:
                continue  # it is SQL that begins like our statement, or a query that is still open
    return None


def _format_for_sql(name: str, content: VariableValue, before: list[Token]) -> str:
    """Return SQL for a value of the variable's type, except where DuckDB takes only a plain number or plain text."""
    words = " ".join(token.word or "_" for token in before[-_WORDS_OF_CONTEXT:])
    if content.text is None or "\0" in content.text or "UNION(" in content.type:  # these have no literal
        value = f"getvariable({literal(name)})"
    elif _BEFORE_A_NUMBER.search(words) and _NUMBER.fullmatch(content.text):
        return content.text
    elif content.type == "VARCHAR" or (domain_of(content.type) and _takes_only_text(words, before)):
        value = literal(content.text)
    else:
        value = f"CAST({literal(content.text)} AS {content.type})"
    return f"({value})" if words.rpartition(" ")[2] == "INTERVAL" else value


def _takes_only_text(last_words: str, before: list[Token]) -> bool:
    words = [token.word for token in before]
    is_copied_file = words[:1] == ["COPY"] and words[-1] in ("TO", "FROM") and words.count("(") == words.count(")")
    return is_copied_file or bool(_BEFORE_TEXT.search(last_words))


def _format_for_statement(text: str, sql_type: str, reader: TokenReader, before: list[Token], context: Context) -> str:
    """Return a value in the form that the grammar expects next, in one of our own statements."""
    expected, rules, domain = reader.expected(), reader.opening_rules(), domain_of(sql_type)
    is_option = "version" in rules  # only the value of an option can begin with that rule
    # Where both fit, text is safer: it can be read as a column's number, but a number is never read as text.
    takes_a_number = "STRING" not in expected or (is_option and _is_numeric_option(before[-2].name, domain, context))
    if "NUMBER" in expected and takes_a_number and _NUMBER.fullmatch(text):
        return text
    if "TRUE" in expected and domain is Domain.BOOLEAN:
        return text
    if "DATE" in expected and domain in _TEMPORAL_KEYWORDS:
        return f"{_TEMPORAL_KEYWORDS[domain]} {literal(text)}"
    if "call" in rules and _is_call(text):
        return text
    model, versions = _VERSIONED.fullmatch(text), context.knowledge.versions
    if model and ("model" in rules or (is_option and versions(model[1]))) and not versions(text):
        return f"{_format_name(model[1])}@{model[2]}"
    if "table" in rules:
        return _format_table_or_file(text, "STRING" in expected, context)
    if "STRING" in expected or "NAME" not in expected:
        return literal(text)
    return _format_name(text)


def _format_name(text: str) -> str:
    """Return a name, in quotes if it could be read as a keyword."""
    return quoted(text) if text.upper() in keywords() else identifier(text)


def _is_numeric_option(option: str, domain: Domain | None, context: Context) -> bool:
    """Return whether a value that looks like a number is passed to an option as one. `domain` is the variable's."""
    option = fold_case(option)
    if any(option in method.options for method in METHODS.values()):
        return True
    names_a_table = any(option in topic.table_options for topic in context.interpreter.topics.values())
    return bool(domain and domain.numeric) and not names_a_table


def _is_call(text: str) -> bool:
    """Return whether a text is a method with its options, such as `hider(rc = 0.1)`, and nothing more."""
    tokens = list(significant(text))
    if len(tokens) < 3 or fold_case(tokens[0].name) not in METHODS or tokens[-1].end != len(text):
        return False
    try:
        return TokenReader(tokens, "call").unfinished_error() is None
    except Error:
        return False


def _format_table_or_file(text: str, may_be_a_file: bool, context: Context) -> str:
    """Return a text as the name of a table or a file.

    A table with exactly this name comes first, then `schema.table`, and then a file if the name has an extension.
    """
    if text and not tables.exists(context.engine, [text]):
        *schema, name = parts = text.split(".")
        if all(parts) and 0 < len(schema) <= 2 and tables.has_schema(context.engine, schema):
            return ".".join(map(_format_name, [*schema, name]))
        if may_be_a_file and Path(text).suffix:
            return literal(text)
    return _format_name(text)
