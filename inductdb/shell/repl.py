"""The interactive prompt, built on prompt_toolkit."""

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
from inductdb.language.grammar import TokenReader
from inductdb.language.scripts import ends_statement, is_in_a_block, split
from inductdb.language.tokens import Kind, closing, significant
from inductdb.learners.precompiling import Precompiler
from inductdb.learners.registry import METHODS
from inductdb.runtime.session import Session
from inductdb.shell.colours import highlight
from inductdb.shell.completion import Catalog, completions
from inductdb.shell.history import open_history
from inductdb.shell.printer import Printer
from inductdb.statements.registry import LANGUAGE
from inductdb.storage import tables, variables

_CONTINUATION_HINT = "The line before was a whole statement, so Enter ran it. Alt-Enter continues a line."
# The learner that each word suggests: its own name, or a kind of model for which it is the default.
_LEARNER_WORDS = {name: name for name in METHODS} | {"tree": "c45", "scorecard": "points"}
_QUIT_COMMANDS = ("quit", "exit", ".quit", ".exit", "\\q")


def run_prompt(session: Session, printer: Printer, path: str | None, *, demo: bool) -> None:
    """Read and run statements until the user quits."""
    print(f"inductdb {version('inductdb')}, {f'on {path}' if path else 'in memory: nothing is saved'}")
    print("HELP lists the statements. Tab completes, and Ctrl-D quits.")
    print("Enter runs a whole statement, and Alt-Enter continues its line.")
    print('End SQL, and any statement of several lines, with ";".')
    if demo:
        print("Try: LEARN RULES FROM robots USING hider")
        print("For related tables, see HELP RELATED and SHOW TABLES FROM shop;")
    prompt: PromptSession[str] = PromptSession(
        "inductdb> ",
        prompt_continuation="     ...> ",
        multiline=True,
        history=open_history(),
        lexer=_Highlighter(),
        completer=_Completer(session),
        complete_while_typing=False,
        key_bindings=_key_bindings(),
    )
    precompiler = Precompiler()
    prompt.default_buffer.on_text_changed += lambda buffer: _precompile_typed_learner(buffer.document, precompiler)
    if not session.engine.read_only:
        precompiler.request("anneal")  # the default learner
        if demo:
            precompiler.request("hider")
    script = ""
    while True:
        try:
            previous, script = script, prompt.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if _is_quit_command(script):
            return
        try:
            with precompiler.paused():
                session.run(script, printer)
        except Error as error:
            printer.error(f"{error}\n{_CONTINUATION_HINT}" if _continues_previous(previous, script) else str(error))
        except KeyboardInterrupt:
            printer.error("interrupted")


def _precompile_typed_learner(typed: Document, precompiler: Precompiler) -> None:
    """Start to compile a learner as soon as a word that suggests it has been typed."""
    if name := _LEARNER_WORDS.get(typed.get_word_before_cursor().lower()):
        precompiler.request(name)


def _continues_previous(previous: str, script: str) -> bool:
    """Whether a script that failed would have been valid as further clauses of the statement that ran before it."""
    joined = split(f"{previous}\n{script}")
    spanning = next((tokens for tokens in joined if tokens[0].start < len(previous) < tokens[-1].start), None)
    if spanning is None or not LANGUAGE.parser.statement_name(spanning):
        return False
    try:
        TokenReader(spanning)
    except Error:
        return False
    return True


def _is_quit_command(text: str) -> bool:
    return text.strip().removesuffix(";").lower() in _QUIT_COMMANDS


def is_ready(text: str, *, pasted: bool) -> bool:
    """Whether Enter runs the text, rather than starting a new line.

    A semicolon is needed unless the text is one typed line that ends in a complete inductdb statement.
    """
    statements = list(split(text))
    if ends_statement(text) or _is_quit_command(text) or not text.strip():
        return True
    if pasted or "\n" in text or not statements:
        return False
    tokens = statements[-1]
    # CREATE RULES and CREATE SCORECARD are usually written over several lines.
    if not LANGUAGE.parser.statement_name(tokens) or tokens[0].word == "CREATE":
        return False
    has_open_parenthesis = any(closing(tokens, i) is None for i, token in enumerate(tokens) if token.word == "(")
    if has_open_parenthesis or tokens[-1].kind is Kind.UNCLOSED or is_in_a_block(tokens):
        return False
    if any(token.word == "$" for token in tokens):  # it cannot be parsed without the values of its variables
        return True
    try:
        return not isinstance(LANGUAGE.parser.parse(text, tokens), nodes.Sql)
    except Error as error:
        # Another line can only correct an error at the very end. Any other error is shown at once.
        return error.at != tokens[-1].end


def _key_bindings() -> KeyBindings:
    bindings = KeyBindings()

    @bindings.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        # Some terminals do not mark pasted text. It can still be recognized by the keys that are queued after Enter.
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
        for colour, text in highlight(document.text):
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
        if engine.aborted():  # no query can run in a failed transaction
            return Catalog({}, [])
        knowledge = self._session.knowledge
        return Catalog(
            columns=tables.columns_by_table(engine),
            models=knowledge.names(),
            scouts=knowledge.scouts.names(),
            variables=list(variables.current(engine)),
        )
