"""Turns a call such as `hider(rc = 0.1)` into a learner with checked options."""

from collections.abc import Sequence
from typing import Any, TypeVar

from inductdb.binding.context import Context
from inductdb.binding.literals import number
from inductdb.binding.settings import bind_settings, simple_value
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language import nodes
from inductdb.learners.options import CRITERIA, WEIGHT_RANGE, Option
from inductdb.learners.registry import METHODS, Learner, methods_for
from inductdb.models import Attribute, Discretization, Estimate, Model, RuleFamily, Task
from inductdb.models.card_forms import Product, Scale
from inductdb.models.tasks.task import ROLE_KEYWORDS
from inductdb.sql_text import Value, fold_case, identifier, literal, plain
from inductdb.wording import listed

M = TypeVar("M", bound=Model)


def bind_learner(call: nodes.Call | None, kind: type[M], context: Context, *, is_related: bool = False) -> Learner[M]:
    """Return the learner that a call names, which must make this kind of model. With no call, return the default.

    With `is_related`, it learns from related tables, and some options have other defaults.
    """
    if call is None:
        method = next(method for method in methods_for(kind) if method.is_default)
        return Learner.of(method.name, **dict(method.related_defaults if is_related else ()))
    name = fold_case(call.name.text)
    suitable = [method.name for method in methods_for(kind)]
    if name not in METHODS:
        hint = suggestion(name, suitable) or f"; choose {listed(suitable, 'or')}"
        raise Error(f'no {kind.learner_noun} "{call.name.text}"{hint}', call.name.at)
    method = METHODS[name]
    if name not in suitable:
        advice = f"use it with {method.model_type.made_by}, or choose {listed(suitable, 'or')}"
        raise Error(f"{name} is a {method.model_type.learner_noun}; {advice}", call.name.at)
    # An option that takes a learner of rules, as that of aqdt does, starts as the default one.
    values: dict[str, Any] = dict(method.related_defaults if is_related else ())
    values |= {
        option_name: bind_learner(None, RuleFamily, context)
        for option_name, option in method.options.items()
        if option.form == "rules"
    }
    for option_name, setting in bind_settings(call.settings, method.options, name).items():
        with errors_at(setting.at):
            values[option_name] = _option_value(option_name, method.options[option_name], setting, context)
    return Learner.of(name, **values)


def _option_value(name: str, option: Option, setting: nodes.Setting, context: Context) -> Any:
    """Return the checked value of an option: class weights, criteria, a learner, a stored model or a plain value."""
    value = setting.value
    if option.form == "weights" and isinstance(value, dict):
        for cost in value.values():
            if not WEIGHT_RANGE[0] <= number(cost) <= WEIGHT_RANGE[1]:
                raise Error(f"a weight is a number above 0, from 1e-9 to 1e9, not {literal(cost.value)}", cost.at)
        return {label.value: number(cost) for label, cost in value.items()}
    if option.form == "lef" and isinstance(value, list):
        return bind_criteria([nodes.Name(plain(item.value), item.at) for item in value])
    if option.form in ("rules", "cuts") and isinstance(value, nodes.Literal) and isinstance(value.value, str):
        value = nodes.Call(nodes.Name(value.value, value.at))
    if option.form == "rules" and isinstance(value, nodes.Call):
        return bind_learner(value, RuleFamily, context)
    if option.form == "cuts" and isinstance(value, nodes.Call):
        # A bare name is a stored discretization if there is one, unless a method has that name too.
        if value.settings or fold_case(value.name.text) in METHODS or not context.knowledge.versions(value.name.text):
            return bind_learner(value, Discretization, context)
        value = nodes.ModelName(value.name.text, None, value.name.at)
    if option.form == "cuts" and isinstance(value, nodes.ModelName):
        return context.load(value, Discretization)
    return option.validate(name, simple_value(setting))


def bind_criteria(names: Sequence[nodes.Name]) -> tuple[str, ...]:
    """Return the names of AQDT's criteria, and refuse one that is unknown or repeated."""
    criteria = tuple(fold_case(name.text) for name in names)
    for index, (name, criterion) in enumerate(zip(names, criteria, strict=True)):
        if criterion not in CRITERIA:
            hint = suggestion(criterion, CRITERIA) or f"; choose {listed(CRITERIA, 'or')}"
            raise Error(f'no criterion "{name.text}"{hint}', name.at)
        if criterion in criteria[:index]:
            raise Error(f"{criterion} is given twice", name.at)
    return criteria


def require_supported(learner: Learner[Any], target: Task, attributes: Sequence[Attribute]) -> None:
    """Refuse a task, a constraint or an option that a learner cannot honour on this problem."""
    _require_roles_honoured(learner, target, attributes)
    _require_suitable_form(learner, target)
    if target.predicts_number:
        _require_number_learner(learner, target)
    if any(attribute.trend for attribute in attributes) and not learner.method.is_monotone:
        alternatives = listed((method.name for method in METHODS.values() if method.is_monotone), "or")
        raise Error(f"{learner.method.name} cannot honour MONOTONE; {alternatives} can")
    for option in ("min_rows", "max_values"):
        if learner.setting(option) and option not in learner.method.options:
            raise Error(f"{learner.method.name} cannot honour {option}, since a tree cuts rules into pieces")
    weights = learner.setting("weights")
    if isinstance(weights, dict):
        for label in weights:
            resolve_class(label, target, "weights")
    if (min_rows := learner.setting("min_rows") or 0) > sum(target.rows):
        raise Error(f"min_rows is {min_rows:,}, and there are only {sum(target.rows):,} rows")


def _require_roles_honoured(learner: Learner[Any], target: Task, attributes: Sequence[Attribute]) -> None:
    clauses = [ROLE_KEYWORDS[role] for role in target.role_columns]
    if any(attribute.special for attribute in attributes):
        clauses.append("SPECIAL")
    if clauses and (method := learner.class_learner):
        raise Error(f"{method.name} cannot honour {listed(clauses)}; anneal and points can")


def _require_suitable_form(learner: Learner[Any], target: Task) -> None:
    """Refuse an option of `points` that asks for a form of card which the task does not have."""
    forms = target.card_forms if isinstance(target, Estimate) else ()
    if learner.setting("form") and Product not in forms:
        raise Error(f"form is for a quantity; the card of a {target.noun} always adds points")
    if any(learner.setting(name) is not None for name in ("score", "odds", "pdo")) and Scale not in forms:
        raise Error(f"score, odds and pdo give the scale of a risk, and this is a {target.noun}, which has no odds")


def _require_number_learner(learner: Learner[Any], target: Task) -> None:
    """Refuse a learner or an option that works only with classes."""
    if class_method := learner.class_learner:
        alternatives = listed((method.name for method in METHODS.values() if method.predicts_numbers), "or")
        raise Error(f"{class_method.name} learns only classes; {alternatives} learns a {target.noun}")
    if learner.setting("weights") or learner.setting("otherwise") == "unknown":
        raise Error("weights and otherwise = unknown are for classes; for the weights of rows, use WEIGHTED BY")
    cuts = learner.setting("cuts")
    if isinstance(cuts, Learner) and cuts.method.needs_target and len(target.rows) == 1:
        raise Error(f"{cuts.method.name} cuts by classes, which a {target.noun} lacks; use equal_frequency")


def resolve_class(label: Value, target: Task, clause: str) -> Value:
    """Return the class that a label in some clause names, or raise an error if the target has no such class."""
    value = target.coerce(label)
    if value not in target.values:
        choices = f"; it has {listed(map(literal, target.values))}"
        hint = suggestion(plain(value), map(plain, target.values), literal) or choices
        raise Error(f"{clause} names {literal(label)}, which is no class of {identifier(target.name)}{hint}")
    return value
