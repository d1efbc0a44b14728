"""Models as people read them. A rulefamily's text is valid in CREATE RULES."""

from collections.abc import Iterator

from inductdb.models import (
    AnyModel,
    Classifier,
    Discretization,
    Node,
    RuleFamily,
    Stored,
    identifier,
    literal,
)
from inductdb.wording import counted, listed, one_line

_WIDTH = 80


def model_text(model: AnyModel, depth: int | None = None) -> str:
    if isinstance(model, Discretization):
        return "\n".join(_interval_lines(model))
    if isinstance(model, RuleFamily):
        return _rule_text(model)
    return "\n".join(_tree_lines(model, model.root, "", "", depth))


def summary(stored: Stored) -> str:
    """One line on what a model is."""
    model, provenance = stored.model, stored.provenance
    nouns = {"rules": ("rule",), "tree": ("leaf", "leaves"), "discretization": ("interval",)}[model.kind]
    facts = [f"{counted(model.size, *nouns)} for {identifier(model.target.name)}"]
    if model.conditions is not None:
        facts.append(counted(model.conditions, "condition"))
    if provenance.training_rows is not None:
        facts.append(counted(provenance.training_rows, "row"))
    if not provenance.exact:
        facts.append("not exact")
    if provenance.fidelity is not None:
        facts.append(f"fidelity {provenance.fidelity:.6g}")
    return one_line(f"{stored}: {', '.join(facts)}")


def outcome_text(model: Classifier, node: Node) -> str:
    correct, wrong = model.outcome(node)
    return "not counted" if correct is None else f"{correct} correct, {wrong} wrong"


def shares_text(model: Classifier, node: Node) -> str:
    shares = sorted(zip(node.shares or (), model.target.values, strict=False), key=lambda each: -each[0])
    return ", ".join(f"{literal(label)} {share:.0%}" for share, label in shares if share)


def _rule_text(family: RuleFamily) -> str:
    notes = [f"-- {rule.number}: {outcome_text(family, rule)}" for rule in family.rules]
    room = _WIDTH - 2 - max(map(len, notes))
    blocks = [_wrapped(_phrases(family, rule), room) for rule in family.rules]
    column = max((len(block[-1]) for block in blocks if len(block[-1]) <= room), default=0)
    lines = []
    for (*first, last), note in zip(blocks, notes, strict=True):
        lines += [*first, f"{last:<{column}}  {note}"]
    return "\n".join([*lines, "ELSE UNKNOWN"] if family.rules[-1].condition else lines)


def _phrases(family: RuleFamily, rule: Node) -> list[str]:
    if not rule.condition and 1 < rule.number == len(family.rules):
        return [f"ELSE {literal(rule.label)}"]
    first, *others = [str(test) for test in rule.condition] or ["TRUE"]
    opening = "IF" if rule.number == 1 else "ELSE IF"
    return [f"{opening} {first}", *(f"AND {test}" for test in others), f"THEN {literal(rule.label)}"]


def _wrapped(phrases: list[str], room: int, indent: str = "    ") -> list[str]:
    """Lines of whole phrases. Only the last needs to leave room for the counts."""
    lines = [phrases[0]]
    for number, phrase in enumerate(phrases[1:], 2):
        if len(lines[-1]) + 1 + len(phrase) <= (room if number == len(phrases) else _WIDTH):
            lines[-1] += f" {phrase}"
        else:
            lines.append(indent + phrase)
    return lines


def _tree_lines(tree: Classifier, node: Node, twig: str, indent: str, depth: int | None) -> Iterator[str]:
    first, *others = [str(test) for test in node.condition] or ["TRUE" if twig else "all rows"]
    phrases = [f"{twig}[{node.number}] {first}", *(f"AND {test}" for test in others)]
    rows = "" if node.counts is None else counted(sum(node.counts), "row")
    if not node.children:
        shares = f"; by the rules {shares_text(tree, node)}" if node.shares else ""
        phrases.append(
            f"→ {'unknown' if node.label is None else literal(node.label)}  ({outcome_text(tree, node)}{shares})"
        )
    elif depth == 0:
        folded = counted(sum(each.decides for each in node.walk()), "leaf", "leaves")
        phrases.append(f"…  ({rows and f'{rows}, '}{folded} folded)")
    elif rows:
        phrases.append(f" ({rows})")
    yield from _wrapped(phrases, _WIDTH, indent + ("│   " if node.children and depth != 0 else "    "))
    if depth != 0:
        for child in node.children:
            corner, bar = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
            yield from _tree_lines(tree, child, indent + corner, indent + bar, depth and depth - 1)


def _interval_lines(model: Discretization) -> Iterator[str]:
    width = max(len(str(interval)) for interval in model.intervals)
    for attribute in model.attributes:
        yield identifier(attribute.name)
        for interval in model.intervals_of(attribute.name):
            counts = zip(model.target.values, interval.counts, strict=True)
            classes = [f"{rows} {literal(label)}" for label, rows in counts if rows]
            yield f"  {interval!s:<{width}}  {listed(classes, most=len(classes)) or 'no rows'}"
