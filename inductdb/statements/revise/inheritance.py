"""The constraints that a model was made under, which each revision records anew."""

import json
from collections.abc import Mapping
from typing import Any

from inductdb.binding.context import Context
from inductdb.learners.registry import Learner
from inductdb.models import Model, Stored

_ROLES = "ordered", "monotone", "weights"
_LIMITS = "min_rows", "max_values", "max_conditions", "max_rules", "budget"
_SETTINGS = *_LIMITS, "slopes", "cuts", "simplicity", "effort", "sample", "seed"
_RECORDING_NONE = "alter", "convert"


def inherited_options(stored: Stored[Model], context: Context) -> dict[str, Any]:
    options: dict[str, Any] = json.loads(stored.provenance.options)
    while stored.provenance.operator in _RECORDING_NONE and stored.provenance.parent:
        parent = _named(stored.provenance.parent, context)
        # A name that was dropped, or that came with an imported model, may now be another model's.
        if not parent or not _could_descend(stored, parent):
            context.notice(f"{stored.provenance.parent} is gone, and with it any limits that it was made under")
            break
        stored, options = parent, json.loads(parent.provenance.options) | options
    return {name: options[name] for name in (*_ROLES, *_SETTINGS) if options.get(name) is not None}


def trends_of(options: Mapping[str, Any]) -> dict[str, int]:
    return {name: 1 if trend == "up" else -1 for name, trend in options.get("monotone", {}).items()}


def settings_of(options: Mapping[str, Any], context: Context) -> dict[str, Any]:
    """The recorded options as a learner takes them."""
    settings = {name: options[name] for name in _SETTINGS if name in options}
    match settings.pop("cuts", None):
        case dict(call):
            settings["cuts"] = Learner.of(call["method"], **{name: call[name] for name in call.keys() - {"method"}})
        case str(name) if cuts := _named(name, context):
            settings["cuts"] = cuts
        case str(name):
            context.notice(f"{name} is gone, so a threshold that moves need not be one of its cuts")
    return settings


def _named(versioned: str, context: Context) -> Stored[Model] | None:
    name, _, version = versioned.rpartition("@")
    is_stored = any(str(row["version"]) == version for row in context.knowledge.versions(name))
    return context.knowledge.load(name, int(version)) if is_stored else None


def _could_descend(child: Stored[Model], parent: Stored[Model]) -> bool:
    is_older = parent.provenance.created_at < child.provenance.created_at
    return is_older and parent.model.target.name == child.model.target.name
