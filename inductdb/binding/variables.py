"""A statement with the value of each `$name` in its place, as one quoted thing of the kind that fits there.

A value may be a secret, so what a model's history records is the statement as it was written, with `$name` in it.
"""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from inductdb.binding.context import Context
from inductdb.errors import Error, placed, suggestion
from inductdb.language.grammar import Reader, keywords
from inductdb.language.scripts import block_at
from inductdb.language.tokens import Kind, Token, significant
from inductdb.learners.registry import METHODS
from inductdb.models import Domain, caseless, domain_of, identifier, literal, quoted
from inductdb.storage import tables, variables
from inductdb.storage.variables import Content

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_VERSIONED = re.compile(r"(.+)@([0-9]+|approved|latest)", re.IGNORECASE | re.DOTALL)
# These two match the end of the last words before a variable in SQL, joined by blanks. A literal among them is "_".
_WORDS_OF_CONTEXT = 40
_BEFORE_A_NUMBER = re.compile(
    r"(^| )(LIMIT|SAMPLE|TABLESAMPLE|START( WITH)?|INCREMENT( BY)?|MINVALUE|MAXVALUE"
    r"|(SAMPLE|TABLESAMPLE|RESERVOIR|BERNOULLI|SYSTEM|REPEATABLE) \(|\( (RESERVOIR|BERNOULLI|SYSTEM) ,"
    r"|(DECIMAL|DEC|NUMERIC|VARCHAR|CHAR|FLOAT|TIMESTAMP) \(( _ ,)?|(\w*INT|INTEGER|FLOAT|DOUBLE) \[)$"
)
_BEFORE_TEXT = re.compile(
    r"(^| )(DATE|TIME|TIMETZ|TIMESTAMP|TIMESTAMPTZ|ZONE|ATTACH|DATABASE|IS|LIKE|ILIKE|GLOB|SIMILAR TO"
    r"|(QUERY_TABLE|COLUMNS|READ_\w+) \(( \[( _ ,)*)?)$"
)
_MOMENTS = {
    Domain.DATE: "DATE",
    Domain.TIME: "TIME",
    Domain.TIMESTAMP: "TIMESTAMP",
    Domain.INSTANT: "TIMESTAMPTZ",
}


class Bound(NamedTuple):
    script: str
    tokens: list[Token]
    # Where each value, and the text after each value, begins: in this script, and in the script as it was written.
    shifts: Sequence[tuple[int, int]] = ((0, 0),)

    @property
    def text(self) -> str:
        return self.script[self.tokens[0].start : self.tokens[-1].end]

    def written_offset(self, offset: int) -> int:
        """Where an offset lies in the script as it was written. One inside a value leads to its `$`."""
        index = bisect(self.shifts, offset, key=lambda shift: shift[0]) - 1
        new, old = self.shifts[index]
        return old if index % 2 else old + offset - new


@contextmanager
def bound(tokens: list[Token], context: Context, parameters: Collection[str] = ()) -> Iterator[Bound]:
    """The statement as it is to be parsed. The errors raised meanwhile point into the script as it was written."""
    script, start = context.script.text, tokens[0].start
    given = set(map(caseless, parameters))
    places = [at for at in _variables_among(tokens) if caseless(tokens[at + 1].name) not in given]
    if not places or block_at(tokens, 0) or _prepares(tokens):
        yield Bound(script, tokens)
        return
    known, text, done = variables.current(context.engine), "", start
    shifts = [(0, start)]
    for at in places:
        text += script[done : tokens[at].start]
        with placed(tokens[at].start):
            value = _spelt(tokens[at + 1].name, known, list(significant(text)), context)
        if value.startswith("'") and any(
            each.kind is Kind.STRING for each in (*tokens[at - 1 : at], *tokens[at + 2 : at + 3])
        ):
            value = f"({value})"  # SQL would join two texts on two lines into one
        # Blanks keep a value from joining its neighbours into one token.
        value = (
            " " * _could_join(text[-1:]) + value + " " * _could_join(script[tokens[at + 1].end : tokens[-1].end][:1])
        )
        shifts += [(len(text), tokens[at].start), (len(text) + len(value), tokens[at + 1].end)]
        text, done = text + value, tokens[at + 1].end
    text += script[done : tokens[-1].end]
    statement = Bound(text, list(significant(text)), shifts)
    try:
        yield statement
    except Error as error:
        if error.at is not None and error.line is None:
            error.at = statement.written_offset(error.at)
        raise


def values_named_in(text: str, context: Context) -> dict[str, str]:
    """The value of each variable that a text names, as text."""
    tokens = list(significant(text))
    names = [caseless(tokens[at + 1].name) for at in _variables_among(tokens)]
    known = variables.current(context.engine) if names else {}
    return {name: value for name in names if name in known and (value := known[name].text) is not None}


def _prepares(tokens: list[Token]) -> bool:
    """In PREPARE, `$name` is a parameter."""
    return next((each.word for each in tokens if each.word not in ("EXPLAIN", "ANALYZE", "ANALYSE")), "") == "PREPARE"


def _could_join(neighbour: str) -> bool:
    return neighbour not in " \n(){}[],@"


def _variables_among(tokens: list[Token]) -> Iterator[int]:
    for at, (dollar, name) in enumerate(pairwise(tokens)):
        if dollar.word == "$" and name.start == dollar.end and name.kind in (Kind.WORD, Kind.QUOTED):
            yield at


def _spelt(name: str, known: dict[str, Content], before: list[Token], context: Context) -> str:
    if (content := known.get(caseless(name))) is None:
        raise Error(f"${name} is not set{suggestion(name, known) or '; SET VARIABLE, or --set, sets it'}")
    reader = _reader_at(before, context)
    if reader is None:
        return _in_sql(name, content, before)
    if content.text is None or domain_of(content.type) is None or "\0" in content.text:
        holding = "NULL" if content.text is None else f"a {content.type}"
        raise Error(f"${name} holds {holding}, and here it must be one name, number or text")
    return _in_a_statement(content.text, content.type, reader, before, context)


def _reader_at(before: list[Token], context: Context) -> Reader | None:
    """The reading so far of the statement of ours that some tokens stop in, unless they stop in SQL."""
    parser = context.interpreter.parser
    opened: list[int] = []
    for index, token in enumerate(before):
        opened = [*opened, index] if token.word == "(" else opened[:-1] if token.word == ")" else opened
    starts = [index + 1 for index in reversed(opened) if parser.opens_a_query(before, index)]
    for start in [*starts, *([0] if before else [])]:
        if before[start:] and parser.name_of(before[start:]):
            try:
                return Reader(before[start:])
            except Error:
                continue  # SQL that begins like ours, or a query that is still open
    return None


def _in_sql(name: str, content: Content, before: list[Token]) -> str:
    """A value of the variable's own type, except where DuckDB takes only a plain number or plain text."""
    words = " ".join(token.word or "_" for token in before[-_WORDS_OF_CONTEXT:])
    if content.text is None or "\0" in content.text or "UNION(" in content.type:  # which no text spells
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


def _in_a_statement(text: str, sql_type: str, reader: Reader, before: list[Token], context: Context) -> str:
    expected, rules, domain = reader.expected(), reader.opening_rules(), domain_of(sql_type)
    is_option = "version" in rules
    # A column's value is spelt as text, which stands for a number if need be, whereas a number never stands for text.
    takes_a_number = "STRING" not in expected or (is_option and _is_numeric_option(before[-2].name, domain, context))
    if "NUMBER" in expected and takes_a_number and _NUMBER.fullmatch(text):
        return text
    if "TRUE" in expected and domain is Domain.BOOLEAN:
        return text
    if "DATE" in expected and domain in _MOMENTS:
        return f"{_MOMENTS[domain]} {literal(text)}"
    if "call" in rules and _is_call(text):
        return text
    model, versions = _VERSIONED.fullmatch(text), context.knowledge.versions
    if model and ("model" in rules or (is_option and versions(model[1]))) and not versions(text):
        return f"{_name(model[1])}@{model[2]}"
    if "table" in rules:
        return _table_or_file(text, "STRING" in expected, context)
    if "STRING" in expected or "NAME" not in expected:
        return literal(text)
    return _name(text)


def _name(text: str) -> str:
    """In quotes wherever it could be read as a keyword."""
    return quoted(text) if text.upper() in keywords() else identifier(text)


def _is_numeric_option(option: str, domain: Domain | None, context: Context) -> bool:
    """Whether an option gets a variable that looks like a number as one. `domain` is the variable's."""
    option = caseless(option)
    if any(option in method.options for method in METHODS.values()):
        return True
    names_a_table = any(option in topic.table_options for topic in context.interpreter.topics.values())
    return bool(domain and domain.numeric) and not names_a_table


def _is_call(text: str) -> bool:
    """Whether a text is a method with its options, and nothing more."""
    tokens = list(significant(text))
    if len(tokens) < 3 or caseless(tokens[0].name) not in METHODS or tokens[-1].end != len(text):
        return False
    try:
        return Reader(tokens, "call").unfinished() is None
    except Error:
        return False


def _table_or_file(text: str, may_be_a_file: bool, context: Context) -> str:
    """A table of just this name; else one in a schema; else, where the name has an extension, a file."""
    if text and not tables.exists(context.engine, [text]):
        *schema, name = parts = text.split(".")
        if all(parts) and 0 < len(schema) <= 2 and tables.has_schema(context.engine, schema):
            return ".".join(map(_name, [*schema, name]))
        if may_be_a_file and Path(text).suffix:
            return literal(text)
    return _name(text)
