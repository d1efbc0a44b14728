"""A call such as `hider(rc = 0.1)` as a learner with checked options."""

from collections.abc import Sequence
from typing import Any, TypeVar

from inductdb.binding.context import Context
from inductdb.binding.literals import number
from inductdb.binding.settings import settings_of, simple_value
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.learners.options import CRITERIA, WEIGHT_RANGE, Option
from inductdb.learners.registry import METHODS, Learner, methods_for
from inductdb.models import (
    Attribute,
    Discretization,
    Model,
    RuleFamily,
    Task,
    Value,
    caseless,
    identifier,
    literal,
    plain,
)
from inductdb.wording import listed

M = TypeVar("M", bound=Model)


def learner_of(call: nodes.Call | None, kind: type[M], context: Context) -> Learner[M]:
    """The method that a call names, which must make this kind of model. No call is the default."""
    if call is None:
        return Learner.of(next(each.name for each in methods_for(kind) if each.is_default))
    name, fitting = caseless(call.name.text), [each.name for each in methods_for(kind)]
    if name not in METHODS:
        hint = suggestion(name, fitting) or f"; choose {listed(fitting, 'or')}"
        raise Error(f'no {kind.learner_noun} "{call.name.text}"{hint}', call.name.at)
    method = METHODS[name]
    if name not in fitting:
        use = f"use it with {method.makes.made_by}, or choose {listed(fitting, 'or')}"
        raise Error(f"{name} is a {method.makes.learner_noun}; {use}", call.name.at)
    values = {
        name: learner_of(None, RuleFamily, context) for name, each in method.options.items() if each.form == "rules"
    }
    for option, setting in settings_of(call.settings, method.options, name).items():
        with placed(setting.at):
            values[option] = _value(option, method.options[option], setting, context)
    return Learner.of(name, **values)


def _value(name: str, option: Option, setting: nodes.Setting, context: Context) -> Any:
    value = setting.value
    if option.form == "weights" and isinstance(value, dict):
        for cost in value.values():
            if not WEIGHT_RANGE[0] <= number(cost) <= WEIGHT_RANGE[1]:
                raise Error(f"a weight is a number above 0, from 1e-9 to 1e9, not {literal(cost.value)}", cost.at)
        return {label.value: number(cost) for label, cost in value.items()}
    if option.form == "lef" and isinstance(value, list):
        return criteria_of([nodes.Name(plain(each.value), each.at) for each in value])
    if option.form in ("rules", "cuts") and isinstance(value, nodes.Literal) and isinstance(value.value, str):
        value = nodes.Call(nodes.Name(value.value, value.at))
    if option.form == "rules" and isinstance(value, nodes.Call):
        return learner_of(value, RuleFamily, context)
    if option.form == "cuts" and isinstance(value, nodes.Call):
        if value.settings or caseless(value.name.text) in METHODS or not context.knowledge.versions(value.name.text):
            return learner_of(value, Discretization, context)
        value = nodes.ModelName(value.name.text, None, value.name.at)
    if option.form == "cuts" and isinstance(value, nodes.ModelName):
        return context.load(value, Discretization)
    return option.checked(name, simple_value(setting))


def criteria_of(names: Sequence[nodes.Name]) -> tuple[str, ...]:
    """AQDT's criteria, each known and given once."""
    criteria = tuple(caseless(name.text) for name in names)
    for place, (name, criterion) in enumerate(zip(names, criteria, strict=True)):
        if criterion not in CRITERIA:
            hint = suggestion(criterion, CRITERIA) or f"; choose {listed(CRITERIA, 'or')}"
            raise Error(f'no criterion "{name.text}"{hint}', name.at)
        if criterion in criteria[:place]:
            raise Error(f"{criterion} is given twice", name.at)
    return criteria


def check_fitness(learner: Learner[Any], target: Task, attributes: Sequence[Attribute]) -> None:
    """Refuse a question, a constraint or an option that a learner cannot honour here."""
    if target.predicts_number:
        _check_estimating(learner, target)
    if any(each.trend for each in attributes) and not learner.method.is_monotone:
        able = listed((each.name for each in METHODS.values() if each.is_monotone), "or")
        raise Error(f"{learner.method.name} cannot honour MONOTONE; {able} can")
    for option in ("min_rows", "max_values"):
        if learner.setting(option) and option not in learner.method.options:
            raise Error(f"{learner.method.name} cannot honour {option}, since a tree cuts rules into pieces")
    weights = learner.setting("weights")
    for label in weights if isinstance(weights, dict) else ():
        known_class(label, target, "weights")
    if (least := learner.setting("min_rows") or 0) > sum(target.rows):
        raise Error(f"min_rows is {least:,}, and there are only {sum(target.rows):,} rows")


def _check_estimating(learner: Learner[Any], target: Task) -> None:
    if method := learner.class_learner:
        able = listed((each.name for each in METHODS.values() if each.estimates), "or")
        raise Error(f"{method.name} learns only classes; {able} learns a {target.noun}")
    if learner.setting("weights") or learner.setting("otherwise") == "unknown":
        raise Error(f"weights and otherwise = unknown are for classes; every row gets its {target.noun}, unweighted")
    cuts = learner.setting("cuts")
    if isinstance(cuts, Learner) and cuts.method.needs_target and len(target.rows) == 1:
        raise Error(f"{cuts.method.name} cuts by classes, which a {target.noun} lacks; use equal_frequency")


def known_class(label: Value, target: Task, clause: str) -> Value:
    value = target.coerce(label)
    if value not in target.values:
        choices = f"; it has {listed(map(literal, target.values))}"
        hint = suggestion(plain(value), map(plain, target.values), literal) or choices
        raise Error(f"{clause} names {literal(label)}, which is no class of {identifier(target.name)}{hint}")
    return value
