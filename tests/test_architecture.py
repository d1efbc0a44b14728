import ast
import re

import pytest
from support import ROOT, shell

from inductdb import models
from inductdb.jit import MODE
from inductdb.statements.registry import LANGUAGE

SOURCES = sorted(ROOT.glob("inductdb/**/*.py"))
LAYERS = [
    ["arrays", "errors", "excerpt", "limits", "resources", "sql_text", "wording"],
    ["models", "work"],
    ["jit"],
    ["ees"],
    ["search"],
    ["exporters", "language", "learners", "storage"],
    ["evaluation", "readers"],
    ["binding"],
    ["statements"],
    ["runtime"],
    ["database"],
    ["magics", "shell", "sklearn"],
    ["__init__", "__main__"],
]


def part_of(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py")


def test_imports_point_down():
    height = {part: place for place, layer in enumerate(LAYERS) for part in layer}
    upward = []
    for path in SOURCES:
        for line in re.findall(r"from inductdb(?:\.| import )(\w+(?:, \w+)*)", path.read_text(encoding="utf-8")):
            imported = set(line.split(", ")) - {part_of(path)}
            upward += [(path.name, each) for each in imported if height[each] >= height[part_of(path)]]
    assert upward == []


def asks_for_a_kind(node):
    """Whether it is isinstance or a `case` with a class of model, or a comparison with the name of a kind."""
    classes = {name for name, each in vars(models).items() if isinstance(each, type) and issubclass(each, models.Model)}
    match node:
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, named]) | ast.MatchClass(cls=named):
            return not classes.isdisjoint(re.findall(r"\w+", ast.unparse(named)))
        case ast.Compare(left=ast.Attribute(attr="kind"), comparators=[other]):
            return any(repr(kind) in ast.unparse(other) for kind in models.KINDS) or ".kind" in ast.unparse(other)
    return False


def test_only_models_asks_which_kind_of_model_it_holds():
    assert any(map(asks_for_a_kind, ast.walk(ast.parse("isinstance(model, Tree | None)"))))
    outside = [path for path in SOURCES if part_of(path) not in ("models", "readers")]  # a reader's kinds are of cells
    assert [path.name for path in outside if any(map(asks_for_a_kind, ast.walk(ast.parse(path.read_bytes()))))] == []
    assert [path.name for path in ROOT.glob("inductdb/**/*.html") if b"kind ==" in path.read_bytes()] == []


@pytest.mark.parametrize("name", LANGUAGE.topics)
def test_a_statement_is_in_the_module_of_its_name(name):
    statement = LANGUAGE.topics[name]
    assert statement.name == name
    assert statement.run.__module__ == statement.node.__module__


def imported_by(*arguments):
    imports = shell(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    return set(re.findall(r"\| +([\w.]+)$", imports, re.MULTILINE))


def test_a_statement_imports_only_what_it_needs():
    slow = {"inductdb.models", "lark", "sqlalchemy", "numpy", "numba", "scipy.linalg", "jinja2"}
    assert imported_by("-c", "SELECT 1") & slow == set()
    assert imported_by("--demo", "-c", "LEARN AQ FROM robots") & slow >= {"lark", "sqlalchemy", "numpy", "numba"}
    if MODE == "accelerator":  # the kernels are in the cache now, and loading them needs little of numba
        assert "scipy.linalg" not in imported_by("--demo", "-c", "LEARN AQ FROM robots")
