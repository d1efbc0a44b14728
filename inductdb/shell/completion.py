"""What may be typed next. The grammar says which kind of word fits, and the catalog which words there are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from inductdb.errors import Error
from inductdb.language.grammar import Reader
from inductdb.language.scripts import is_in_a_block, open_statement
from inductdb.language.tokens import Kind, Token, closing, significant
from inductdb.learners.options import CRITERIA
from inductdb.learners.registry import METHODS, methods_for
from inductdb.models import APPROVED, KINDS, LATEST, Discretization, Model, Predictor, RuleFamily, caseless, identifier
from inductdb.statements.registry import LANGUAGE

_SQL_WORDS = "SELECT FROM WHERE GROUP BY ORDER LIMIT JOIN ON AS AND OR NOT IN IS NULL DISTINCT TABLE VALUES"
_BEFORE_A_TABLE = ("FROM", "JOIN", "INTO", "TABLE", "UPDATE", "DESCRIBE", "SUMMARIZE", "COPY")


@dataclass(frozen=True)
class Catalog:
    columns: Mapping[str, Sequence[str]]  # by the name of their table, spelt as in SQL
    models: Sequence[str]
    scouts: Sequence[str] = ()
    variables: Sequence[str] = ()


def completions(text: str, cursor: int, catalog: Catalog) -> tuple[str, list[str]]:
    """The part of a name before the cursor, and the words that could complete it."""
    tokens = list(significant(text[:cursor]))
    start = cursor
    while tokens and tokens[-1].end == start and (tokens[-1].kind in _NAME_KINDS or tokens[-1].word == "."):
        start = tokens.pop().start
    typed = caseless(text[start:cursor].lstrip('"'))
    if tokens and tokens[-1].word == "$" and tokens[-1].end == start:
        words: Iterable[str] = [*_declared(tokens), *catalog.variables]
    elif tokens and tokens[-1].word == "@":
        words = [APPROVED, LATEST]
    else:
        statement = _innermost(_without_variables(open_statement(tokens)))
        words = _candidates(statement, _mentioned_columns(text, catalog), catalog)
        if is_in_a_block(tokens) and [token.word for token in statement] in ([], ["END"]):
            words = ["FOR", "IF", "SCOUT"] if statement else [*words, "ELSE", "END"]
    return text[start:cursor], [word for word in dict.fromkeys(words) if caseless(word.lstrip('"')).startswith(typed)]


_NAME_KINDS = (Kind.WORD, Kind.QUOTED, Kind.UNCLOSED)


def _declared(tokens: list[Token]) -> Iterator[str]:
    """The variables that the text itself sets: by FOR, by SET VARIABLE, or as a scout's parameters."""
    for index, (before, token) in enumerate(pairwise(tokens)):
        if before.word in ("FOR", "VARIABLE") and token.kind is Kind.WORD:
            yield token.text
        if before.word == "SCOUT" and [each.word for each in tokens[index + 2 : index + 3]] == ["("]:
            yield from (each.text for each in tokens[index + 3 : closing(tokens, index + 2)] if each.kind is Kind.WORD)


def _without_variables(tokens: list[Token]) -> list[Token]:
    """A variable mostly stands for a name, so it is read as one."""
    previous = ["", *(token.word for token in tokens)]
    named = (
        token._replace(kind=Kind.QUOTED) if word == "$" else token
        for word, token in zip(previous, tokens, strict=False)
    )
    return [token for token in named if token.word != "$"]


def _innermost(tokens: list[Token]) -> list[Token]:
    """The statement, or the open query in parentheses, that the cursor is in."""
    for index in reversed(range(len(tokens))):
        opens = tokens[index].word == "(" and closing(tokens, index) is None
        follows = tokens[index + 1].word if index + 1 < len(tokens) else None
        if tokens[index].word == ";" or (opens and follows in LANGUAGE.parser.first_words):
            return tokens[index + 1 :]
    return tokens


def _mentioned_columns(text: str, catalog: Catalog) -> list[str]:
    names = {caseless(token.text) for token in significant(text)}
    mentioned = [table for table in catalog.columns if caseless(table.rpartition(".")[2]) in names]
    tables = mentioned or [table for table in catalog.columns if "." not in table]
    return [identifier(column) for table in tables for column in catalog.columns[table]]


def _candidates(tokens: list[Token], columns: list[str], catalog: Catalog) -> Iterable[str]:
    if not tokens:
        return LANGUAGE.parser.first_words
    statement = LANGUAGE.parser.name_of(tokens)
    if statement is None:
        ours = LANGUAGE.parser.second_words(tokens[0].word) if len(tokens) == 1 else []
        return [*ours, *(catalog.columns if tokens[-1].word in _BEFORE_A_TABLE else [*columns, *_SQL_WORDS.split()])]
    try:
        reader = Reader(tokens)
    except Error:
        return []
    keywords = [
        word
        for word in reader.expected()
        if word.isalpha() and word not in ("NAME", "STRING", "NUMBER", "QUERY", "BODY")
    ]
    rules = reader.opening_rules()
    return [*_names(statement, rules, tokens, columns, catalog), *(() if "version" in rules else keywords)]


def _names(statement: str, rules: set[str], tokens: list[Token], columns: list[str], catalog: Catalog) -> Iterable[str]:
    words = [token.word for token in tokens]
    models = list(map(identifier, catalog.models))
    if "version" in rules:  # the value of an option
        name, topic = caseless(tokens[-2].text), LANGUAGE.topics[statement]
        if _caller(tokens) == "with":
            return catalog.columns if name in topic.table_options else topic.words.get(name, ())
        option = getattr(METHODS.get(_caller(tokens)), "options", {}).get(name)
        forms = {"cuts": [*_methods(Discretization), *models], "rules": _methods(RuleFamily)}
        return [*option.words, *forms.get(option.form, ())] if option else []
    if "setting" in rules:
        method = METHODS.get(_caller(tokens))
        return method.options if method else LANGUAGE.topics[statement].options
    if "call" in rules:
        made = [kind for kind in KINDS.values() if " ".join(words).startswith(f"{kind.made_by} ")]
        return _methods(made[0] if made else Predictor)
    choices = {
        "table": catalog.columns,
        "model": models,
        "scout": map(identifier, catalog.scouts),
        "criterion": CRITERIA,
        "topic": [*LANGUAGE.topics, *METHODS],
    }
    for rule, names in choices.items():
        if rule in rules:
            return names
    return columns if "name" in rules and words[-1] != "AS" and "title" not in rules else []


def _caller(tokens: list[Token]) -> str:
    """The word before the innermost open parenthesis."""
    opened = [i for i, token in enumerate(tokens) if token.word == "(" and closing(tokens, i) is None]
    return caseless(tokens[opened[-1] - 1].text) if opened else ""


def _methods(kind: type[Model]) -> list[str]:
    return [method.name for method in methods_for(kind)]
