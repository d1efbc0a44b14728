"""Writes the value of a variable in the form that fits its place in a statement: a number, a text, a name or a file."""

import re
from pathlib import Path

from inductdb.binding.context import Context
from inductdb.errors import Error, suggestion
from inductdb.language.grammar import TokenReader, keywords
from inductdb.language.tokens import Token, significant
from inductdb.learners.registry import METHODS
from inductdb.models import Domain, domain_of
from inductdb.sql_text import fold_case, identifier, literal, quoted
from inductdb.storage import tables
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


def format_value(name: str, current_values: dict[str, VariableValue], before: list[Token], context: Context) -> str:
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
