"""The prompt."""

from collections.abc import Callable, Iterator
from importlib.metadata import version

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.lexers import Lexer

from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.grammar import Reader
from inductdb.language.scripts import ends_statement, is_in_a_block, split
from inductdb.language.tokens import Kind, closing, significant
from inductdb.learners.precompiling import Precompiler
from inductdb.learners.registry import METHODS
from inductdb.runtime.session import Session
from inductdb.shell.colours import coloured
from inductdb.shell.completion import Catalog, completions
from inductdb.shell.history import open_history
from inductdb.shell.printer import Printer
from inductdb.statements.registry import LANGUAGE
from inductdb.storage import tables, variables

_CONTINUING = "The line before was a whole statement, so Enter ran it. Alt-Enter continues a line."
_LEARNER_WORDS = {name: name for name in METHODS} | {"tree": "c45", "scorecard": "points"}
_FAREWELLS = ("quit", "exit", ".quit", ".exit", "\\q")


def converse(session: Session, printer: Printer, path: str | None, *, demo: bool) -> None:
    print(f"inductdb {version('inductdb')}, {f'on {path}' if path else 'in memory: nothing is saved'}")
    print("HELP lists the statements. Tab completes, and Ctrl-D quits.")
    print("Enter runs a whole statement, and Alt-Enter continues its line.")
    print('End SQL, and any statement of several lines, with ";".')
    if demo:
        print("Try: LEARN RULES FROM robots USING hider")
    prompt: PromptSession[str] = PromptSession(
        "inductdb> ",
        prompt_continuation="     ...> ",
        multiline=True,
        history=open_history(),
        lexer=_Highlighter(),
        completer=_Completer(session),
        complete_while_typing=False,
        key_bindings=_bindings(),
    )
    rehearsals = Precompiler()
    prompt.default_buffer.on_text_changed += lambda buffer: _foresee(buffer.document, rehearsals)
    for name in () if session.engine.read_only else ("anneal", "hider") if demo else ("anneal",):
        rehearsals.want(name)
    script = ""
    while True:
        try:
            previous, script = script, prompt.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if _is_farewell(script):
            return
        try:
            with rehearsals.paused():
                session.run(script, printer)
        except Error as error:
            printer.error(f"{error}\n{_CONTINUING}" if _continues(previous, script) else str(error))
        except KeyboardInterrupt:
            printer.error("interrupted")


def _foresee(typed: Document, rehearsals: Precompiler) -> None:
    """Compile a learner as soon as its name is typed, or that of the kind of model which it is the default for."""
    if name := _LEARNER_WORDS.get(typed.get_word_before_cursor().lower()):
        rehearsals.want(name)


def _continues(previous: str, script: str) -> bool:
    """Whether a text that failed is more clauses of the statement that ran before it."""
    spanning = (each for each in split(f"{previous}\n{script}") if each[0].start < len(previous) < each[-1].start)
    tokens = next(spanning, None)
    if tokens is None or not LANGUAGE.parser.name_of(tokens):
        return False
    try:
        Reader(tokens)
    except Error:
        return False
    return True


def _is_farewell(text: str) -> bool:
    return text.strip().removesuffix(";").lower() in _FAREWELLS


def is_ready(text: str, *, pasted: bool) -> bool:
    """Whether Enter runs the text, rather than starting a new line."""
    statements = list(split(text))
    if ends_statement(text) or _is_farewell(text) or not text.strip():
        return True
    if pasted or "\n" in text or not statements:
        return False
    tokens = statements[-1]
    still_open = any(closing(tokens, i) is None for i, token in enumerate(tokens) if token.word == "(")
    if (
        not LANGUAGE.parser.name_of(tokens)
        or tokens[0].word == "CREATE"
        or tokens[-1].kind is Kind.UNCLOSED
        or still_open
        or is_in_a_block(tokens)
    ):
        return False
    if any(token.word == "$" for token in tokens):  # only its values could say whether it is whole
        return True
    try:
        return not isinstance(LANGUAGE.parser.parse(text, tokens), nodes.Sql)
    except Error as error:
        return error.at != tokens[-1].end  # no further line could mend it, so show the error now


def _bindings() -> KeyBindings:
    bindings = KeyBindings()

    @bindings.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        # Where a terminal does not mark what is pasted, keys waiting behind this one give it away.
        pasted = any(press.key != Keys.CPRResponse for press in event.key_processor.input_queue)
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_ready(buffer.text, pasted=pasted):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    @bindings.add("escape", "enter")
    def continue_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return bindings


class _Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines: list[StyleAndTextTuples] = [[]]
        for colour, text in coloured(document.text):
            for number, part in enumerate(text.split("\n")):
                if number:
                    lines.append([])
                lines[-1].append((f"ansi{colour}" if colour else "", part))
        return lambda number: lines[number]


class _Completer(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        tokens = list(significant(document.text_before_cursor))
        if tokens and tokens[-1].kind is Kind.UNCLOSED and tokens[-1].text.startswith("'"):
            yield from PathCompleter(expanduser=True).get_completions(Document(tokens[-1].text[1:]), complete_event)
            return
        typed, words = completions(document.text, document.cursor_position, self._catalog())
        yield from (Completion(word, -len(typed)) for word in words)

    def _catalog(self) -> Catalog:
        engine = self._session.engine
        if engine.aborted():  # a failed transaction answers nothing
            return Catalog({}, [])
        scouts = self._session.knowledge.scouts.names()
        return Catalog(
            tables.columns_by_table(engine), self._session.knowledge.names(), scouts, list(variables.current(engine))
        )
