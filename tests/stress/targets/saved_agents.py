"""Saved agents."""

import zipfile
from pathlib import Path

import relrl
from relrl.archives import read_archive, write_archive
from relrl.parsing import read
from tests.stress.mutations import byte_edit, value_edit
from tests.stress.targets.parts import SAMPLES, loaded, require_numbers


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
    task = loaded(read(SAMPLES / "ferry.pddl").text)
    repr(agent), repr(agent.last_run)
    require_numbers(agent.q_values(task, task.initial_state).values())
    assert task.is_applicable(task.initial_state, agent.act(task, task.initial_state))
    require_numbers(relrl.evaluate(agent, task, 2, horizon=20).returns)
    before = agent.last_run.done if agent.last_run else 0
    require_numbers(relrl.train(agent, task, before + 5, resume=True).returns[before:])
    Path("again").touch()
    agent.save("again")
    try:
        again = relrl.load_agent("again")
    except relrl.Error as error:
        raise AssertionError("it replaced a file by one that it cannot load") from error
    require_numbers(again.q_values(task, task.initial_state).values())
