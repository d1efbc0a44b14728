"""Writes the flowchart of rules or a tree in Graphviz's DOT language."""

import textwrap

from inductdb.exporters.heading import heading
from inductdb.models import FirstMatch, Stored
from inductdb.models.flowchart import Arrow, Box
from inductdb.wording import escape_controls

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
_MAX_LINE_WIDTH = 200  # Graphviz cannot read a line of 16,384 bytes, nor lay out a box thousands wide
_STYLES = {"question": "", "answer": ', style="rounded,filled"', "unknown": ", style=dashed"}


def graph(stored: Stored[FirstMatch]) -> str:
    fonts = ['node [shape=box, fontname="sans-serif"];', 'edge [fontname="sans-serif"];']
    body = [*fonts, *map(_format_part, _flowchart(stored.model))]
    return "\n".join([*heading(stored, "//"), "digraph model {", *(f"  {line}" for line in body), "}", ""])


def _flowchart(model: FirstMatch) -> list[Box | Arrow]:
    """Return a model's boxes and arrows, starting with a check of the columns that it requires."""
    parts = list(model.flowchart())
    if not model.required:
        return parts
    first = next(part.name for part in parts if isinstance(part, Box))
    return [
        Box("required", tuple(map(str, model.requirement)), "question"),
        Box("unanswered", ("unknown",), "unknown"),
        Arrow("required", first, "yes"),
        Arrow("required", "unanswered", "no"),
        *parts,
    ]


def _format_part(part: Box | Arrow) -> str:
    match part:
        case Box(name, lines, role):
            return f"{name} [{_format_label(*lines)}{_STYLES[role]}];"
        case Arrow(start, end, label):
            return f"{start} -> {end} [{_format_label(label)}];"


def _format_label(*lines: str) -> str:
    short_lines = []
    for line in lines:
        short_lines += textwrap.wrap(line, _MAX_LINE_WIDTH) if len(line) > _MAX_LINE_WIDTH else [line]
    return 'label="' + escape_controls("\n".join(short_lines)).translate(_ESCAPES) + '"'
