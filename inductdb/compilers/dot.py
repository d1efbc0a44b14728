"""A model as a Graphviz graph: a tree as it stands, and rules as a chain of questions."""

from collections.abc import Iterator

from inductdb.compilers.heading import heading
from inductdb.compilers.text import outcome_text
from inductdb.models import Classifier, Node, Stored, Tree, literal, spell_condition
from inductdb.wording import visible

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


def graph(stored: Stored) -> str:
    model = stored.model
    assert isinstance(model, Classifier)
    lines = _tree_lines(model) if isinstance(model, Tree) else _chain_lines(model)
    body = ['node [shape=box, fontname="sans-serif"];', 'edge [fontname="sans-serif"];', *lines]
    return "\n".join([*heading(stored, "//"), "digraph model {", *(f"  {line}" for line in body), "}", ""])


def _label(*lines: str) -> str:
    return 'label="' + visible("\n".join(lines)).translate(_ESCAPES) + '"'


def _verdict(name: str, model: Classifier, node: Node) -> str:
    verdict = "unknown" if node.label is None else literal(node.label)
    return f'{name} [{_label(f"[{node.number}] {verdict}", outcome_text(model, node))}, style="rounded,filled"];'


def _tree_lines(tree: Classifier) -> Iterator[str]:
    for node in tree.root.walk():
        name = f"n{node.number}"
        yield (f"{name} [{_label(f'[{node.number}] {node.tested}')}];" if node.children else _verdict(name, tree, node))
        for child in node.children:
            yield f"{name} -> n{child.number} [{_label(spell_condition(child.condition))}];"


def _chain_lines(family: Classifier) -> Iterator[str]:
    for rule in family.leaves:
        if not rule.condition:
            yield _verdict(f"n{rule.number}", family, rule)
            return
        yield f"n{rule.number} [{_label(*map(str, rule.condition))}];"
        yield _verdict(f"then{rule.number}", family, rule)
        yield f'n{rule.number} -> then{rule.number} [label="yes"];'
        yield f'n{rule.number} -> n{rule.number + 1} [label="no"];'
    yield f'n{family.size + 1} [label="unknown", style=dashed];'
