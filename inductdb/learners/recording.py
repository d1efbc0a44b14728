"""Storing a learner and its options as JSON values in a training spec, and restoring it from there.

A spec may come from an imported file, so every option is validated again when it is restored.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from inductdb.errors import Error
from inductdb.learners.options import CRITERIA, WEIGHT_RANGE, Option
from inductdb.learners.registry import METHODS, Learner
from inductdb.models import Discretization, LearnerCall, Model, RuleFamily, Stored, TrainingSpec
from inductdb.sql_text import plain

StoredCuts = Mapping[str, Sequence[str]]  # the thresholds of each column, as text

# The options that REVISE honours, whichever learner they were first given to.
_LIMITS = "min_rows", "max_values", "max_conditions", "max_rules", "budget"
_INHERITED = *_LIMITS, "weights", "slopes", "cuts", "simplicity", "effort", "sample", "seed"


def record_learner(learner: Learner[Any]) -> LearnerCall:
    """Return a learner's name and options in the form that a training spec stores."""
    options = {name: _to_json(value) for name, value in vars(learner.options).items()}
    return LearnerCall(learner.method.name, options)


def _to_json(value: Any) -> Any:
    match value:
        case Learner():
            return {"method": value.method.name, **record_learner(value).options}
        case Stored():
            return str(value)
        case dict():
            return {plain(label): cost for label, cost in value.items()}
        case tuple():
            return list(value)
    return value


def inherited_options(call: LearnerCall | None) -> dict[str, Any]:
    """Return the recorded options that also apply to later versions. For aqdt they are its rule learner's."""
    options = call.options if call else {}
    if isinstance(options.get("rules"), dict):
        options = options["rules"]
    return {name: options[name] for name in _INHERITED if options.get(name) is not None}


def restore_learner(call: LearnerCall, cuts: StoredCuts, model_type: type[Model] = Model) -> Learner[Any]:
    """Return the learner that a call records. It must be one that returns a model of the type `makes`.

    `cuts` replaces a reference to a stored discretization, which may have been dropped since.
    """
    method = METHODS.get(call.method)
    if method is None or not issubclass(method.model_type, model_type):
        raise Error(f'"{call.method}" is not a learner that can stand here')
    settings = {}
    for name, value in call.options.items():
        if name not in method.options:
            raise Error(f'{method.name} has no option "{name}"')
        if value is not None:
            settings[name] = _restore_value(name, method.options[name], value, cuts)
    return Learner.of(method.name, **settings)


def inherited_settings(spec: TrainingSpec) -> dict[str, Any]:
    """Return a spec's inherited options, as keyword arguments for a learner."""
    return restore_settings(inherited_options(spec.learner), spec.cuts)


def restore_settings(options: Mapping[str, Any], cuts: StoredCuts) -> dict[str, Any]:
    """Return the inherited ones among some recorded options, restored. Raise an Error if a value is not valid."""
    settings = {}
    for name in _INHERITED:
        if options.get(name) is not None:
            option = next(method.options[name] for method in METHODS.values() if name in method.options)
            settings[name] = _restore_value(name, option, options[name], cuts)
    return settings


def _restore_value(name: str, option: Option, value: Any, cuts: StoredCuts) -> Any:
    match option.form, value:
        case "rules" | "cuts", {"method": str(method)}:
            options = {key: setting for key, setting in value.items() if key != "method"}
            return restore_learner(
                LearnerCall(method, options), cuts, RuleFamily if name == "rules" else Discretization
            )
        case "cuts", str():
            return cuts
        case "lef", list() if all(criterion in CRITERIA for criterion in value):
            return tuple(value)
        case "weights", dict():
            weight = Option(None, "", number=WEIGHT_RANGE)
            return {label: weight.validate("a weight", cost) for label, cost in value.items()}
    return option.validate(name, value)
