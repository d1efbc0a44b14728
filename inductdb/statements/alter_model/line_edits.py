"""The edits that ALTER MODEL makes to a scorecard."""

from dataclasses import replace

from inductdb.binding.literals import bind_whole_number, number
from inductdb.binding.rule_binder import RuleBinder
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Line, Scorecard
from inductdb.statements.alter_model.rule_edits import DropRule


@nodes.node
class AddLine:
    line: nodes.Line
    place: nodes.Literal | None = None


@nodes.node
class SetLine:
    place: nodes.Literal
    line: nodes.Line


@nodes.node
class SetStart:
    starting_points: nodes.Literal


LineEdit = DropRule | AddLine | SetLine | SetStart


def edit_lines(card: Scorecard, edit: LineEdit, binder: RuleBinder) -> list[Line]:
    """Return the lines after an edit. The others keep their counts, since no line's rows depend on another line."""
    lines = list(card.lines)
    match edit:
        case SetStart(starting_points=points):
            lines[0] = replace(lines[0], points=number(points))
        case AddLine(place=place, line=line):
            index = bind_whole_number(place, "the place of a new line", 1, len(lines), default=len(lines))
            lines.insert(index, binder.line(line))
        case DropRule(place=place):
            del lines[_line_number(place, card)]
        case SetLine(place=place, line=line):
            index, new_line = _line_number(place, card), binder.line(line)
            lines[index] = replace(
                new_line, counts=lines[index].counts if new_line.tests == lines[index].tests else None
            )
    return lines


def _line_number(place: nodes.Literal, card: Scorecard) -> int:
    if place.value == 0 or card.size == 1:
        raise Error("START is always there, as line 0; SET START number changes it", place.at)
    return bind_whole_number(place, "the line's number", 1, card.size - 1)
