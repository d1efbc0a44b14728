"""A model's flowchart as a Graphviz graph."""

from inductdb.exporters.heading import heading
from inductdb.models import FirstMatch, Stored
from inductdb.models.flowchart import Arrow, Box
from inductdb.wording import visible

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
_STYLES = {"question": "", "answer": ', style="rounded,filled"', "unknown": ", style=dashed"}


def graph(stored: Stored[FirstMatch]) -> str:
    fonts = ['node [shape=box, fontname="sans-serif"];', 'edge [fontname="sans-serif"];']
    body = [*fonts, *map(_line, stored.model.flowchart())]
    return "\n".join([*heading(stored, "//"), "digraph model {", *(f"  {line}" for line in body), "}", ""])


def _line(part: Box | Arrow) -> str:
    match part:
        case Box(name, lines, role):
            return f"{name} [{_label(*lines)}{_STYLES[role]}];"
        case Arrow(start, end, label):
            return f"{start} -> {end} [{_label(label)}];"


def _label(*lines: str) -> str:
    return 'label="' + visible("\n".join(lines)).translate(_ESCAPES) + '"'
