"""Runs the manual's code as a reader would, in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import relrl
from relrl.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#|;|%) (\S+\.\w+)\n")


def printed_by(language, code, names, capsys):
    """A block that begins with a file's name is saved. Of the shell's commands, only relrl's are run."""
    if named := FILE_NAME.match(code):
        Path(named[1]).write_text(code, encoding="utf-8")
    elif language == "python":
        exec(code, names)
        return capsys.readouterr().out
    commands = [shlex.split(x, comments=True) for x in code.splitlines() if language == "sh" and x.startswith("relrl ")]
    return "".join(subprocess.check_output([sys.executable, "-m", *words], encoding="utf-8") for words in commands)


def shape(text):
    """Learning may round differently on another processor, so the figures are left out."""
    return re.sub(r"-?\d[\d.,]*", "0", text).split()


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/tutorial.md", "docs/experiments.md", "docs/agents.md", "docs/first-order.md", "docs/rules.md"],
)
def test_the_code_runs_and_prints_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, printed = {"__name__": "reader"}, ""
    for language, code in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if language == "text":
            assert shape(printed) == shape(code)
        else:
            printed = printed_by(language, code, names, capsys)


def test_the_reference_covers_every_public_name():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in relrl.__all__ if not re.search(rf"`{name}\b", page)] == []


def test_the_reference_covers_every_command():
    page = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [x for x in (command.callback.__name__ for command in app.registered_commands) if f"`{x}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_an_outside_learner_trains_on_the_environment():
    pytest.importorskip("sb3_contrib")
    script = [sys.executable, ROOT / "examples/maskable_ppo.py", "--steps", "512"]
    assert subprocess.check_output(script, encoding="utf-8").startswith("MaskablePPO      <100 episodes")
