"""Behaviour as scripts. Each .kql under scripts/ and examples/ must give its .out; `pytest --rewrite` renews those."""

import re

import pytest
from support import ROOT
from transcripts import transcript

from inductdb.statements.registry import LANGUAGE

FOLDER = ROOT / "tests" / "scripts"
EXPECTED = {script: script.with_suffix(".out") for script in sorted(FOLDER.rglob("*.kql"))}
EXPECTED |= {script: FOLDER / "examples" / f"{script.stem}.out" for script in sorted(ROOT.glob("examples/*.kql"))}


@pytest.mark.parametrize("script", EXPECTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_script_gives_its_transcript(robots, script, request):
    robots.execute("SET TimeZone = 'UTC'")
    found = transcript(robots, script.read_text(encoding="utf-8"))
    if request.config.getoption("rewrite"):
        EXPECTED[script].write_text(found, encoding="utf-8", newline="\n")
    assert found == EXPECTED[script].read_text(encoding="utf-8")


def test_every_statement_has_a_script_and_every_transcript_too():
    for name in LANGUAGE.topics:
        script = FOLDER / "statements" / f"{name.lower().replace(' ', '_')}.kql"
        assert re.search(f"^{name}\\b", script.read_text(encoding="utf-8"), re.MULTILINE)
    assert set(FOLDER.rglob("*.out")) <= set(EXPECTED.values())
