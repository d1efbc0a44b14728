"""Tab completion. The grammar says which kind of word fits at the cursor, and the catalog supplies the names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from inductdb.errors import Error
from inductdb.language.grammar import TokenReader
from inductdb.language.scripts import is_in_a_block, open_statement
from inductdb.language.tokens import Kind, Token, closing, significant
from inductdb.learners.options import CRITERIA
from inductdb.learners.registry import METHODS, methods_for
from inductdb.models import APPROVED, KINDS, LATEST, Discretization, Model, Predictor, RuleFamily
from inductdb.sql_text import fold_case, identifier
from inductdb.statements.help import CLAUSES
from inductdb.statements.registry import LANGUAGE

_SQL_WORDS = "SELECT FROM WHERE GROUP BY ORDER LIMIT JOIN ON AS AND OR NOT IN IS NULL DISTINCT TABLE VALUES"
_NAME_KINDS = (Kind.WORD, Kind.QUOTED, Kind.UNCLOSED)
_NON_KEYWORD_TERMINALS = ("NAME", "STRING", "NUMBER", "QUERY", "BODY")
_BEFORE_A_TABLE = ("FROM", "JOIN", "INTO", "TABLE", "UPDATE", "DESCRIBE", "SUMMARIZE", "COPY")


@dataclass(frozen=True)
class Catalog:
    """The names that exist in the database."""

    columns: Mapping[str, Sequence[str]]  # the columns of each table, under its name as it is written in SQL
    models: Sequence[str]
    scouts: Sequence[str] = ()
    variables: Sequence[str] = ()


def completions(text: str, cursor: int, catalog: Catalog) -> tuple[str, list[str]]:
    """Return the unfinished name before the cursor, and the words that could replace it."""
    tokens = list(significant(text[:cursor]))
    start = cursor
    while tokens and tokens[-1].end == start and (tokens[-1].kind in _NAME_KINDS or tokens[-1].word == "."):
        start = tokens.pop().start
    typed = text[start:cursor]

    words: Iterable[str]
    if tokens and tokens[-1].word == "$" and tokens[-1].end == start:
        words = [*_declared_variables(tokens), *catalog.variables]
    elif tokens and tokens[-1].word == "@":
        words = [APPROVED, LATEST]
    else:
        statement = _innermost_statement(_variables_as_names(open_statement(tokens)))
        words = _candidates(statement, _mentioned_columns(text, catalog), catalog)
        if is_in_a_block(tokens):
            if not statement:
                words = [*words, "ELSE", "END"]
            elif [token.word for token in statement] == ["END"]:
                words = ["FOR", "IF", "SCOUT"]
    prefix = fold_case(typed.lstrip('"'))
    return typed, [word for word in dict.fromkeys(words) if fold_case(word.lstrip('"')).startswith(prefix)]


def _declared_variables(tokens: list[Token]) -> Iterator[str]:
    """Yield the variables that the text itself declares: by FOR, by SET VARIABLE, or as a scout's parameters."""
    for index, (previous, token) in enumerate(pairwise(tokens)):
        if previous.word in ("FOR", "VARIABLE") and token.kind is Kind.WORD:
            yield token.text
        opening = index + 2  # of the parameters in `SCOUT name (a, b)`
        if previous.word == "SCOUT" and opening < len(tokens) and tokens[opening].word == "(":
            parameters = tokens[opening + 1 : closing(tokens, opening)]
            yield from (parameter.text for parameter in parameters if parameter.kind is Kind.WORD)


def _variables_as_names(tokens: list[Token]) -> list[Token]:
    """Replace each `$variable` by a quoted name, since a name is what it most often stands for."""
    replaced = []
    for index, token in enumerate(tokens):
        if index > 0 and tokens[index - 1].word == "$":
            replaced.append(token._replace(kind=Kind.QUOTED))
        elif token.word != "$":
            replaced.append(token)
    return replaced


def _innermost_statement(tokens: list[Token]) -> list[Token]:
    """Return the tokens of the statement that the cursor is in, which may be inside an unclosed parenthesis."""
    for index in reversed(range(len(tokens))):
        is_unclosed = tokens[index].word == "(" and closing(tokens, index) is None
        next_word = tokens[index + 1].word if index + 1 < len(tokens) else None
        if tokens[index].word == ";" or (is_unclosed and next_word in LANGUAGE.parser.first_words):
            return tokens[index + 1 :]
    return tokens


def _mentioned_columns(text: str, catalog: Catalog) -> list[str]:
    """Return the columns of the tables that the text names, or else those of all tables in the search path."""
    names = {fold_case(token.text) for token in significant(text)}
    mentioned = [table for table in catalog.columns if fold_case(table.rpartition(".")[2]) in names]
    tables = mentioned or [table for table in catalog.columns if "." not in table]
    return [identifier(column) for table in tables for column in catalog.columns[table]]


def _candidates(tokens: list[Token], columns: list[str], catalog: Catalog) -> Iterable[str]:
    """Return the words that may follow the first tokens of a statement."""
    if not tokens:
        return LANGUAGE.parser.first_words
    statement = LANGUAGE.parser.statement_name(tokens)
    if statement is None:
        return _sql_candidates(tokens, columns, catalog)
    try:
        reader = TokenReader(tokens)
    except Error:
        return []
    rules = reader.opening_rules()
    if "version" in rules:  # only the value of an option can begin this rule
        return _option_values(statement, tokens, catalog)
    keywords = [word for word in reader.expected() if word.isalpha() and word not in _NON_KEYWORD_TERMINALS]
    return [*_names(statement, rules, tokens, columns, catalog), *keywords]


def _sql_candidates(tokens: list[Token], columns: list[str], catalog: Catalog) -> list[str]:
    # After one word, such as DROP, the statement may still turn out to be one of inductdb's.
    second_words = LANGUAGE.parser.second_words(tokens[0].word) if len(tokens) == 1 else []
    if tokens[-1].word in _BEFORE_A_TABLE:
        return [*second_words, *catalog.columns]
    return [*second_words, *columns, *_SQL_WORDS.split()]


def _option_values(statement: str, tokens: list[Token], catalog: Catalog) -> Iterable[str]:
    """Return the words that may follow `option =`, in a WITH clause or among the options of a method."""
    name, owner = fold_case(tokens[-2].text), _word_before_parenthesis(tokens)
    if owner == "with":
        topic = LANGUAGE.topics[statement]
        return catalog.columns if name in topic.table_options else topic.words.get(name, ())
    method = METHODS.get(owner)
    option = method.options.get(name) if method else None
    if option is None:
        return []
    if option.form == "cuts":
        return [*option.words, *_method_names(Discretization), *map(identifier, catalog.models)]
    if option.form == "rules":
        return [*option.words, *_method_names(RuleFamily)]
    return option.words


def _names(statement: str, rules: set[str], tokens: list[Token], columns: list[str], catalog: Catalog) -> Iterable[str]:
    """Return the names that may come next, given the rules of the grammar that a name could begin there."""
    if "setting" in rules:
        method = METHODS.get(_word_before_parenthesis(tokens))
        return method.options if method else LANGUAGE.topics[statement].options
    if "call" in rules:
        text = " ".join(token.word for token in tokens)
        kind = next((kind for kind in KINDS.values() if text.startswith(f"{kind.made_by} ")), Predictor)
        return _method_names(kind)
    names_by_rule = {
        "table": catalog.columns,
        "model": map(identifier, catalog.models),
        "scout": map(identifier, catalog.scouts),
        "criterion": CRITERIA,
        "topic": [*LANGUAGE.topics, *METHODS, *CLAUSES],
    }
    for rule, names in names_by_rule.items():
        if rule in rules:
            return names
    is_new_name = tokens[-1].word == "AS" or "title" in rules
    return columns if "name" in rules and not is_new_name else []


def _word_before_parenthesis(tokens: list[Token]) -> str:
    """Return the word before the innermost unclosed parenthesis, in lower case."""
    unclosed = [index for index, token in enumerate(tokens) if token.word == "(" and closing(tokens, index) is None]
    return fold_case(tokens[unclosed[-1] - 1].text) if unclosed else ""


def _method_names(kind: type[Model]) -> list[str]:
    return [method.name for method in methods_for(kind)]
