"""The `name = value` pairs of a call or a WITH clause."""

from collections.abc import Mapping

from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.models import Value, caseless
from inductdb.wording import listed


def settings_of(
    settings: tuple[nodes.Setting, ...], allowed: Mapping[str, object], owner: str
) -> dict[str, nodes.Setting]:
    """Settings by their option's name, each known and given once."""
    given = {}
    for setting in settings:
        name = caseless(setting.name.text)
        if name not in allowed:
            choices = f"it takes {listed(allowed, most=len(allowed)) or 'none'}"
            near = suggestion(name, allowed)
            hint = f"{near} {choices.capitalize()}" if near else f"; {choices}"
            raise Error(f'{owner} has no option "{setting.name.text}"{hint}', setting.name.at)
        if name in given:
            raise Error(f"{name} is given twice", setting.name.at)
        given[name] = setting
    return given


def simple_value(setting: nodes.Setting) -> Value | None:
    """A literal, or a bare word as text."""
    match setting.value:
        case nodes.Literal(value=value):
            return value
        case nodes.Call(name=name, settings=()):
            return name.text
    return None
