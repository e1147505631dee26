"""Experiment files."""

import json
import shutil
from pathlib import Path

from typer.testing import CliRunner

from relrl.cli import app
from tests.stress.mutations import value_edit
from tests.stress.targets.parts import SAMPLES, edited

STUDY = {
    "agents": {
        "random": {},
        "rmax": {"m": 2},
        "td": {"kind": "ground", "alpha": 0.1},
        "old": {"saved": "a"},
    },
    "tasks": {"one": {"files": ["ferry.pddl"], "problem": "crossing", "rules": "here(P) :- at(P)."}},
    "tests": ["ferry.pddl"],
    **{"seeds": [1], "episodes": 2, "seconds": 0.5, "horizon": 5, "epsilon": {"td": 0.5}, "test_episodes": 2},
}


def studies(draw):
    study = json.loads(json.dumps(STUDY))
    if draw.random() < 0.75:
        value_edit(study, draw)
    text = "\n".join(f"{key} = {_toml(value)}" for key, value in study.items())
    text = edited(text, draw) if study == STUDY else text

    def job():
        shutil.copy(SAMPLES / "ferry.pddl", ".")
        shutil.copy(SAMPLES / "rmax.agent", "a")
        Path("study.toml").write_text(text, errors="replace")
        words = ["experiment", "study.toml", "--jobs=1", "--overwrite", "--json"]
        assert json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)["summary"]

    return text, job


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(x)}" for key, x in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return "2001-01-01" if value is None else str(value) if isinstance(value, float) else json.dumps(value)
