import math

import numpy as np
import pytest

import relrl
from relrl.archives import read_archive, write_archive
from tests.inputs import COURIER
from tests.learners import Tabular


@pytest.fixture
def saved(tmp_path):
    relrl.train(agent := Tabular(), relrl.loads(COURIER), 20)
    agent.save(path := tmp_path / "courier.agent")
    return path


@pytest.mark.parametrize("value", [len, {1: 2}, {"$array": "0.npy"}, np.array([{}])])
def test_what_cannot_be_saved_leaves_the_earlier_file(saved, value):
    before = saved.read_bytes()
    with pytest.raises(relrl.InputError, match="cannot save"):
        write_archive(saved, {"x": value})
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_a_full_disk_leaves_the_earlier_file(saved, monkeypatch):
    def fail(*_, **__):
        raise OSError(28, "No space left on device")

    agent, before = relrl.load_agent(saved, Tabular), saved.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(relrl.InputError, match="No space left"):
        agent.save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_an_agent_that_could_not_be_loaded_replaces_no_file(saved, monkeypatch):
    agent, before = relrl.GroundAgent(), saved.read_bytes()
    monkeypatch.setattr(agent, "snapshot", lambda whole=agent.snapshot: whole() | {"episodes": math.nan})
    with pytest.raises(relrl.InputError, match="is kept, since this agent could not be loaded again"):
        agent.save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_a_users_agent_loads_only_with_its_class(saved):
    assert relrl.load_agent(saved, Tabular).last_run.done == 20
    with pytest.raises(relrl.InputError, match="Give its class"):
        relrl.load_agent(saved)
    relrl.GroundAgent().save(saved)
    with pytest.raises(relrl.InputError, match="holds a GroundAgent, not a Tabular"):
        relrl.load_agent(saved, Tabular)


def test_a_newer_version_is_refused(saved):
    write_archive(saved, read_archive(saved) | {"version": 2})
    with pytest.raises(relrl.InputError, match=r"version 2 .* Upgrade"):
        relrl.load_agent(saved, Tabular)


def test_no_damaged_byte_goes_unnoticed_or_crashes(saved):
    whole, table, refused = saved.read_bytes(), relrl.load_agent(saved, Tabular).table, 0
    for place in range(0, len(whole), 3):
        for content in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
            saved.write_bytes(content)
            try:
                assert relrl.load_agent(saved, Tabular).table == table
            except relrl.Error:
                refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize("change", [{"snapshot": []}, {"run": {"episodes": 1}}, {"format": "other"}, {"agent": 3}])
def test_content_of_the_wrong_shape_is_damage(saved, change):
    write_archive(saved, read_archive(saved) | change)
    with pytest.raises(relrl.InputError, match="is damaged"):
        relrl.load_agent(saved, Tabular)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    write_archive(tmp_path / "a", np.zeros(10**6))
    monkeypatch.setenv("RELRL_MAX_SAVED_MEGABYTES", "7")
    with pytest.raises(relrl.LimitError, match="RELRL_MAX_SAVED_MEGABYTES"):
        relrl.load_agent(tmp_path / "a")
