"""What may be typed next. The grammar says which kind of word fits, and the catalog which words there are."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from inductdb.errors import Error
from inductdb.language.grammar import Reader
from inductdb.language.parser import FIRST_WORDS, is_ours, second_words
from inductdb.language.tokens import Kind, Token, closing, significant
from inductdb.learners.options import CRITERIA
from inductdb.learners.registry import METHODS
from inductdb.models import fold, identifier
from inductdb.operators.help import CLAUSE_OPTIONS, TOPICS

_SQL_WORDS = "SELECT FROM WHERE GROUP BY ORDER LIMIT JOIN ON AS AND OR NOT IN IS NULL DISTINCT TABLE VALUES"
_BEFORE_A_TABLE = ("FROM", "JOIN", "INTO", "TABLE", "UPDATE", "DESCRIBE", "SUMMARIZE", "COPY")


@dataclass(frozen=True)
class Catalog:
    columns: Mapping[str, Sequence[str]]  # by the name of their table, spelt as in SQL
    models: Sequence[str]


def completions(text: str, cursor: int, catalog: Catalog) -> tuple[str, list[str]]:
    """The part of a name before the cursor, and the words that could complete it."""
    tokens = list(significant(text[:cursor]))
    start = cursor
    while tokens and tokens[-1].end == start and (tokens[-1].kind in _NAME_KINDS or tokens[-1].word == "."):
        start = tokens.pop().start
    typed = fold(text[start:cursor].lstrip('"'))
    words = _candidates(_innermost(tokens), _mentioned_columns(text, catalog), catalog)
    return text[start:cursor], [word for word in dict.fromkeys(words) if fold(word.lstrip('"')).startswith(typed)]


_NAME_KINDS = (Kind.WORD, Kind.QUOTED, Kind.UNCLOSED)


def _innermost(tokens: list[Token]) -> list[Token]:
    """The statement, or the open query in parentheses, that the cursor is in."""
    for index in reversed(range(len(tokens))):
        opens = tokens[index].word == "(" and closing(tokens, index) is None
        follows = tokens[index + 1].word if index + 1 < len(tokens) else None
        if tokens[index].word == ";" or (opens and follows in FIRST_WORDS):
            return tokens[index + 1 :]
    return tokens


def _mentioned_columns(text: str, catalog: Catalog) -> list[str]:
    names = {fold(token.text) for token in significant(text)}
    mentioned = [table for table in catalog.columns if fold(table.rpartition(".")[2]) in names]
    tables = mentioned or [table for table in catalog.columns if "." not in table]
    return [identifier(column) for table in tables for column in catalog.columns[table]]


def _candidates(tokens: list[Token], columns: list[str], catalog: Catalog) -> Iterable[str]:
    if not tokens:
        return FIRST_WORDS
    if not is_ours(tokens) or [token.word for token in tokens] == ["DESCRIBE"]:
        ours = second_words(tokens[0].word) if len(tokens) == 1 else []
        return [*ours, *(catalog.columns if tokens[-1].word in _BEFORE_A_TABLE else [*columns, *_SQL_WORDS.split()])]
    try:
        reader = Reader(tokens)
    except Error:
        return []
    keywords = [
        word for word in reader.expected() if word.isalpha() and word not in ("NAME", "STRING", "NUMBER", "QUERY")
    ]
    rules = reader.opening_rules()
    return [*_names(rules, tokens, columns, catalog), *(() if "version" in rules else keywords)]


def _names(rules: set[str], tokens: list[Token], columns: list[str], catalog: Catalog) -> Iterable[str]:
    words = [token.word for token in tokens]
    models = list(map(identifier, catalog.models))
    if "version" in rules:  # the value of an option
        option = getattr(METHODS.get(_caller(tokens)), "options", {}).get(fold(tokens[-2].text))
        forms = {"cuts": [*_methods("discretization"), *models], "rules": _methods("rules")}
        return [*option.words, *forms.get(option.form, ())] if option else []
    if "setting" in rules:
        method = METHODS.get(_caller(tokens))
        return method.options if method else CLAUSE_OPTIONS.get(words[0], ())
    if "call" in rules:
        kinds = {"DISCRETIZE": ["discretization"], "RULES": ["rules"], "TREE": ["tree"]}
        return _methods(*next((kinds[word] for word in words[:2] if word in kinds), ["rules", "tree"]))
    choices = {"table": catalog.columns, "model": models, "criterion": CRITERIA, "topic": [*TOPICS, *METHODS]}
    for rule, names in choices.items():
        if rule in rules:
            return names
    return columns if "name" in rules and words[-1] != "AS" and "title" not in rules else []


def _caller(tokens: list[Token]) -> str:
    """The word before the innermost open parenthesis."""
    opened = [i for i, token in enumerate(tokens) if token.word == "(" and closing(tokens, i) is None]
    return fold(tokens[opened[-1] - 1].text) if opened else ""


def _methods(*kinds: str) -> list[str]:
    return [method.name for method in METHODS.values() if method.kind in kinds]
