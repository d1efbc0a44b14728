"""Checks the `name = value` pairs of a call or of a WITH clause."""

from collections.abc import Mapping

from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.sql_text import Value, fold_case
from inductdb.wording import listed


def bind_settings(
    settings: tuple[nodes.Setting, ...], allowed: Mapping[str, object], owner: str
) -> dict[str, nodes.Setting]:
    """Return the settings by name, and refuse one that is repeated or that `owner` does not take."""
    by_name = {}
    for setting in settings:
        name = fold_case(setting.name.text)
        if name not in allowed:
            choices = f"it takes {listed(allowed, max_items=len(allowed)) or 'none'}"
            close_match = suggestion(name, allowed)
            hint = f"{close_match} {choices.capitalize()}" if close_match else f"; {choices}"
            raise Error(f'{owner} has no option "{setting.name.text}"{hint}', setting.name.at)
        if name in by_name:
            raise Error(f"{name} is given twice", setting.name.at)
        by_name[name] = setting
    return by_name


def simple_value(setting: nodes.Setting) -> Value | None:
    """Return the value of a setting if it is a literal, or the text of a bare word, or else None."""
    match setting.value:
        case nodes.Literal(value=value):
            return value
        case nodes.Call(name=name, settings=()):
            return name.text
    return None
