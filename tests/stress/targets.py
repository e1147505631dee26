"""What is fuzzed. From a random generator, each target makes an input to show and a job that puts it to use.

A job may end well or raise a `relrl.Error`. It runs in an empty folder.
"""

import json
import math
import shutil
import zipfile
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import clingo
import pytest
from typer.testing import CliRunner

import relrl
from relrl.archives import read_archive, write_archive
from relrl.cli import app
from relrl.parsing import read
from tests import oracle
from tests.inputs import COURIER
from tests.parsing.texts import CASES, FERRY, NURSERY
from tests.parsing.well_formed import assert_well_formed
from tests.random_domains import random_ppddl, random_rddl
from tests.reasoning.test_rules import YARD, answer_set, random_program, random_state
from tests.stress.mutations import byte_edit, token_edit, tree_edit, value_edit

SAMPLES = Path(__file__).parents[1] / "agents" / "format-1"
QUERIES = [
    'answer(A, N * 2, (A,), -f(A), "t\\"\\n", ()) :- worth(A, N), not lit(A).',
    "answer(A) :- applicable(A). answer(#sup) :- fuel(3). answer :- mode(a, low).",
    "{ in(S) : spot(S) } = 2. :- in(A), in(B), link(A, B).\n"
    "#minimize { N, S : in(S), worth(S, N) }. answer(S) :- in(S).",
    "#const k = 3. n(0, z). n(I + 1, s(T)) :- n(I, T), I < k. answer(T; real(1, 5)) :- n(k, T). % the end\n#show n/2.",
    'answer(large("1e+30"), 1..3, X / Y) :- worth(a, X), worth(b, Y). %* why *% #external e. #defined d/1.',
]
RULES = [
    "reach(A) :- lit(A). reach(B) :- reach(A), link(A, B), not open(A, B).\ncontext(A) :- reach(A), mode(A, low).",
    "#const k = 2. far(A, 0) :- lit(A). far(B, N + 1) :- far(A, N), link(A, B), N < k.\n"
    "least(A, D) :- spot(A), D = #min { N : far(A, N) }. total(T) :- T = #sum { W, A : worth(A, W), lit(A) }.",
    'tag(A, f(A, "x"); A, 1..2) :- spot(A), 1 { open(A, B) : link(A, B) } 2. all :- lit(A) : spot(A). #show all/0.',
]
CONTEXTS = [
    "context(A) :- spot(A), not lit(A).",
    "near(B) :- lit(A), link(A, B). context(A, B) :- near(A), open(A, B), worth(B, N), N > 0.",
    "context(A) :- mode(A, high), #count { B : open(A, B) } >= 1.",
    "location=lit",
    "goal=open",
]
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


def _edited(text, draw, *edits):
    for _ in range(draw.choice([1, 1, 1, 2, 3])):
        text = draw.choice(edits or [token_edit])(text, draw)
    return text


def _tasks(suffix, sample, write, draw):
    texts = [read(sample).text, read(draw.choice(sorted(CASES.glob(f"*.{suffix}")))).text, write(draw.random())]
    text = _edited(draw.choice(texts), draw, token_edit, partial(tree_edit, donor=draw.choice(texts)))
    return text, lambda: _use_task(relrl.loads(text), draw)


def _use_task(task, draw):
    assert_well_formed(task.model)
    for use in (
        lambda: _walk(task, draw),
        lambda: _require_numbers(relrl.evaluate("random", task, 3, horizon=5).returns),
        lambda: repr(relrl.check(task)),
        lambda: relrl.query(task, "answer(A) :- applicable(A)."),
        lambda: relrl.simulate(relrl.determinize(task, draw.choice(["ao", "fsa"])), horizon=3),
        lambda: relrl.loads(relrl.determinize(task).to_pddl()),
    ):
        with suppress(relrl.Error):
            use()


def _walk(task, draw):
    for step, state in enumerate(states := [task.initial_state]):
        action = task.random_action(state, draw.randrange(1000))
        assert task.action(str(action)) == action
        states += [task.sample(state, action, step)[0]] * (step < 3)
        outcomes, found = task.successors(state, action), Counter()
        assert sum(outcome.probability for outcome in outcomes) == pytest.approx(1)
        _require_numbers(outcome.reward for outcome in outcomes)
        # The oracle lacks most functions and draws, and its integers are exact where the simulator's are floats.
        with suppress(ArithmeticError, KeyError, NotImplementedError):
            for outcome in outcomes:
                found[oracle.outcome_key(outcome.state.items(), outcome.reward)] += outcome.probability
            if len(outcomes) < 50 and all(abs(reward) < 1e6 for _, reward in found):
                assert found == pytest.approx(oracle.successors(task.model, state, action), abs=1e-4)


def _require_numbers(values):
    assert not any(map(math.isnan, values))


@cache
def _loaded(text):
    return relrl.loads(text)


def queries(draw):
    text, task = _edited(draw.choice(QUERIES), draw), _loaded(YARD)

    def job():
        found = relrl.query(task, text, state := random_state(task, draw))
        control = clingo.Control(["--enum-mode=brave", "--opt-mode=optN", "0"], logger=lambda *_: None)
        control.add(task.to_facts(state) + text.replace("\0", " ").encode(errors="replace").decode())
        control.ground()
        with control.solve(yield_=True) as models:
            last = [[], *(model.symbols(atoms=True) for model in models)][-1]
        assert "#show" in text or len(found) == sum(x.name == "answer" and x.positive for x in last)

    return text, job


def rules(draw):
    text = _edited(draw.choice([*RULES, random_program(draw)]), draw)

    def job():
        task = relrl.loads(YARD, rules=text)
        state = random_state(task, draw)
        plain = _loaded(YARD).to_facts(state, actions=False) + text.replace("\0", " ").encode(errors="replace").decode()
        assert "#show" in text or answer_set(task.to_facts(state, actions=False)) == answer_set(plain)
        relrl.check(task)
        _require_numbers(relrl.train(relrl.MixedAgent(), task, 2).returns)

    return text, job


def contexts(draw):
    text = _edited(draw.choice(CONTEXTS), draw)
    return text, lambda: _require_numbers(relrl.train(relrl.FirstOrderAgent(text), _loaded(YARD), 2).returns)


def atoms(draw):
    """The texts of actions, fluents and values."""
    task, *texts = draw.choice(
        [
            (_loaded(random_rddl(0)), "go(a) + stop = true + dial = @dark", "n = 1.5e3", "s = @mid", "p(a) = false"),
            (_loaded(COURIER), "Drive(Ayr, Bude)", "(drive ayr bude)", "at(Bude) = true", "road(Ayr, Bude) = 1"),
            (_loaded(YARD), "poke(a)", "noop", "fuel = 7", "mode(a) = @high", "WORTH(b) = -2"),
        ]
    )
    text, start = _edited(draw.choice(texts), draw), task.initial_state
    atom, _, value = text.partition("=")

    def job():
        with suppress(relrl.Error):
            assert task.action(str(task.action(text))) == task.action(text)
            task.successors(start, text)
        state = start.replace({atom: value.strip()})
        assert state.replace({atom: state[atom]}) == state
        task.sample(state, task.random_action(state, 0), 0)

    return text, job


def studies(draw):
    study = json.loads(json.dumps(STUDY))
    if draw.random() < 0.75:
        value_edit(study, draw)
    text = "\n".join(f"{key} = {_toml(value)}" for key, value in study.items())
    text = _edited(text, draw) if study == STUDY else text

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


def agent_bytes(draw):
    """Damage that goes unnoticed must have changed nothing."""
    sample = draw.choice(sorted(SAMPLES.glob("*.agent")))

    def job():
        Path("damaged").write_bytes(byte_edit(sample.read_bytes(), draw))
        relrl.load_agent("damaged").save("one")
        relrl.load_agent(sample).save("other")
        assert Path("one").read_bytes() == Path("other").read_bytes()

    return sample.name, job


def agent_contents(draw):
    """The file's checksums are right, and what it holds is not."""
    saved = read_archive(sample := draw.choice(sorted(SAMPLES.glob("*.agent"))))
    edit = value_edit(saved, draw)

    def job():
        write_archive("damaged", saved)
        if draw.random() < 0.05:
            _edit_member("damaged", draw)
        use_agent(relrl.load_agent("damaged"))

    return f"{sample.name}: {edit}", job


def _edit_member(path, draw):
    """Damages the start of one of a zip file's members, where an array has its header."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    whole = members[name := draw.choice(list(members))]
    members[name] = byte_edit(whole[:80], draw) + whole[80:]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def use_agent(agent):
    task = _loaded(read(SAMPLES / "ferry.pddl").text)
    repr(agent), repr(agent.last_run)
    _require_numbers(agent.q_values(task, task.initial_state).values())
    assert task.is_applicable(task.initial_state, agent.act(task, task.initial_state))
    _require_numbers(relrl.evaluate(agent, task, 2, horizon=20).returns)
    before = agent.last_run.done if agent.last_run else 0
    _require_numbers(relrl.train(agent, task, before + 5, resume=True).returns[before:])
    Path("again").touch()
    agent.save("again")
    try:
        again = relrl.load_agent("again")
    except relrl.Error as error:
        raise AssertionError("it replaced a file by one that it cannot load") from error
    _require_numbers(again.q_values(task, task.initial_state).values())


TARGETS = {
    "rddl": partial(_tasks, "rddl", NURSERY, random_rddl),
    "ppddl": partial(_tasks, "pddl", FERRY, random_ppddl),
    **{x.__name__: x for x in (queries, rules, contexts, atoms, studies, agent_bytes, agent_contents)},
}
