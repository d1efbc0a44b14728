"""A call such as `hider(rc = 0.1)` as a learner with checked options, and back as JSON."""

from collections.abc import Mapping
from typing import Any

from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.learners.options import Option
from inductdb.learners.registry import DEFAULTS, METHODS, Learner
from inductdb.models import Stored, Target, Value, fold, identifier, literal, plain
from inductdb.operators.context import Context, number
from inductdb.wording import listed

_NOUNS = {"rules": "rule learner", "tree": "tree learner", "discretization": "discretizer"}
_STATEMENTS = {"rules": "LEARN RULES", "tree": "LEARN TREE", "discretization": "DISCRETIZE"}


def learner_of(call: nodes.Call | None, kinds: tuple[str, ...], context: Context) -> Learner:
    """The method that a call names, which must make one of these kinds of model. No call is the default."""
    if call is None:
        return Learner.of(DEFAULTS[kinds[0]])
    name, noun = fold(call.name.text), _NOUNS[kinds[0]] if len(kinds) == 1 else "learner"
    fitting = [each.name for each in METHODS.values() if each.kind in kinds]
    if name not in METHODS:
        hint = suggestion(name, fitting) or f"; choose {listed(fitting, 'or')}"
        raise Error(f'no {noun} "{call.name.text}"{hint}', call.name.at)
    method = METHODS[name]
    if name not in fitting:
        use = f"use it with {_STATEMENTS[method.kind]}, or choose {listed(fitting, 'or')}"
        raise Error(f"{name} is a {_NOUNS[method.kind]}; {use}", call.name.at)
    values = {
        name: learner_of(None, ("rules",), context) for name, each in method.options.items() if each.form == "rules"
    }
    for option, setting in settings_of(call.settings, method.options, name).items():
        with placed(setting.at):
            values[option] = _value(option, method.options[option], setting, context)
    return Learner.of(name, **values)


def settings_of(
    settings: tuple[nodes.Setting, ...], allowed: Mapping[str, object], owner: str
) -> dict[str, nodes.Setting]:
    """Settings by their option's name, each known and given once."""
    given = {}
    for setting in settings:
        name = fold(setting.name.text)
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


def _value(name: str, option: Option, setting: nodes.Setting, context: Context) -> Any:
    value = setting.value
    if option.form == "weights" and isinstance(value, dict):
        for cost in value.values():
            if not 1e-9 <= number(cost) <= 1e9:
                raise Error(f"a weight is a number above 0, from 1e-9 to 1e9, not {literal(cost.value)}", cost.at)
        return {label.value: number(cost) for label, cost in value.items()}
    if option.form in ("rules", "cuts") and isinstance(value, nodes.Literal) and isinstance(value.value, str):
        value = nodes.Call(nodes.Name(value.value, value.at))
    if option.form == "rules" and isinstance(value, nodes.Call):
        return learner_of(value, ("rules",), context)
    if option.form == "cuts" and isinstance(value, nodes.Call):
        if value.settings or fold(value.name.text) in METHODS or not context.knowledge.versions(value.name.text):
            return learner_of(value, ("discretization",), context)
        value = nodes.ModelName(value.name.text, None, value.name.at)
    if option.form == "cuts" and isinstance(value, nodes.ModelName):
        return context.load(value, "discretization")
    return option.checked(name, simple_value(setting))


def check_weights(learner: Learner, target: Target) -> None:
    for options in (each.options for each in learner.chain()):
        weights = getattr(options, "weights", None)
        for label in weights if isinstance(weights, dict) else ():
            known_class(label, target, "weights")


def known_class(label: Value, target: Target, clause: str) -> Value:
    value = target.coerce(label)
    if value not in target.values:
        hint = suggestion(plain(value), map(plain, target.values)) or f"; it has {listed(map(literal, target.values))}"
        raise Error(f"{clause} names {literal(label)}, which is no class of {identifier(target.name)}{hint}")
    return value


def recorded_options(learner: Learner) -> dict[str, Any]:
    return {name: _recorded(value) for name, value in vars(learner.options).items()}


def _recorded(value: Any) -> Any:
    match value:
        case Learner():
            return {"method": value.method.name, **recorded_options(value)}
        case Stored():
            return str(value)
        case dict():
            return {plain(label): cost for label, cost in value.items()}
    return value
