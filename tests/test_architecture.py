import re

from support import ROOT

LAYERS = [
    ["errors", "excerpt", "limits", "resources", "wording"],
    ["models", "work"],
    ["ees"],
    ["compilers", "language", "learners", "storage"],
    ["cluster", "operators"],
    ["session"],
    ["database"],
    ["shell", "sklearn"],
    ["__init__", "__main__"],
]


def test_imports_point_down():
    height = {part: place for place, layer in enumerate(LAYERS) for part in layer}
    upward = []
    for path in ROOT.glob("inductdb/**/*.py"):
        own = path.relative_to(ROOT).parts[1].removesuffix(".py")
        imported = set(re.findall(r"from inductdb(?:\.| import )(\w+)", path.read_text(encoding="utf-8"))) - {own}
        upward += [(path.name, each) for each in imported if height[each] >= height[own]]
    assert upward == []
