"""A model as a ruleset for each answer, in which every rule is true when read alone."""

from inductdb.exporters.attributional import attributional_requirement, attributional_rule
from inductdb.exporters.english import english_requirement, english_rule
from inductdb.models import FirstMatch, Value

NOTATIONS = {"attributional": attributional_rule, "english": english_rule}
_REQUIREMENTS = {"attributional": attributional_requirement, "english": english_requirement}
_FOOTNOTES = {"english": ["A missing value meets a condition only where that says so."]}


def rulesets(model: FirstMatch, notation: str) -> dict[Value | None, str]:
    """Classes come in the model's order, and estimates from the highest. REQUIRES comes first, under None."""
    target, exceptions, rules = model.target, model.exceptions(), model.flat
    answers = sorted({rule.label or 0 for rule in rules}, reverse=True) if target.predicts_number else target.values
    lines: dict[Value | None, list[str]] = {answer: [] for answer in answers}
    for rule in rules:
        if exceptions is None:
            lines[rule.label].append(f"Rule {rule.number}, where none with a lower number applies:")
        lines[rule.label] += NOTATIONS[notation](target, rule, (exceptions or {}).get(rule.number, []))
    if model.required:
        lines = {None: [_REQUIREMENTS[notation](target, model.required)], **lines}
    return {answer: "\n".join(own) for answer, own in lines.items() if own}


def as_text(sets: dict[Value | None, str], notation: str) -> str:
    return "\n\n".join([*sets.values(), *_FOOTNOTES.get(notation, [])])
