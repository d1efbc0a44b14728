"""Writes rules or a tree as one ruleset for each answer.

In a rule list, a rule applies only if no earlier one does. Here each rule names the earlier ones as its exceptions, so
that it is true when read alone.
"""

from inductdb.exporters.attributional import attributional_requirement, attributional_rule
from inductdb.exporters.english import english_requirement, english_rule
from inductdb.models import FirstMatch
from inductdb.sql_text import Value

NOTATIONS = {"attributional": attributional_rule, "english": english_rule}
_REQUIREMENTS = {"attributional": attributional_requirement, "english": english_requirement}
_FOOTNOTES = {"english": ["A missing value meets a condition only where that says so."]}


def rulesets(model: FirstMatch, notation: str) -> dict[Value | None, str]:
    """Return the text of each answer's ruleset. Classes come in the model's order, and estimates from the highest.

    If the model has a REQUIRES clause, its text comes first, under the key None.
    """
    target, exceptions, rules = model.target, model.exceptions(), model.flat_rules
    answers = sorted({rule.label or 0 for rule in rules}, reverse=True) if target.predicts_number else target.values
    lines_by_answer: dict[Value | None, list[str]] = {answer: [] for answer in answers}
    format_rule = NOTATIONS[notation]
    for rule in rules:
        lines = lines_by_answer[rule.label]
        if exceptions is None:  # there are too many to list
            lines.append(f"Rule {rule.number}, where none with a lower number applies:")
            lines += format_rule(target, rule, [])
        else:
            lines += format_rule(target, rule, exceptions.get(rule.number, []))
    if model.required:
        lines_by_answer = {None: [_REQUIREMENTS[notation](target, model.required)], **lines_by_answer}
    return {answer: "\n".join(lines) for answer, lines in lines_by_answer.items() if lines}


def as_text(texts: dict[Value | None, str], notation: str) -> str:
    """Return the result of `rulesets` as one text, followed by the notation's footnotes."""
    return "\n\n".join([*texts.values(), *_FOOTNOTES.get(notation, [])])
