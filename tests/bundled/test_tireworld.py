from importlib import resources

import pytest

from relrl.bundled import Files, tireworld


@pytest.fixture(scope="module")
def small(peer):
    return peer(tireworld(size=1))


@pytest.mark.parametrize(("size", "instance"), [(1, 1), (2, 3), (3, 6), (5, 10)])
def test_the_maps_are_those_of_the_competition(facts, size, instance):
    archive = resources.files(pytest.importorskip("rddlrepository")) / "archive"
    path = archive / f"competitions/IPPC2014/TriangleTireworld/MDP/instance{instance}.rddl"
    official = Files("", path.read_text(encoding="latin-1"))
    for name in "road", "spare-in", "vehicle-at", "goal-location":
        assert sorted(facts(tireworld(size=size), name)) == sorted(set(facts(official, name)))


def test_the_car_follows_roads_on_a_sound_tyre(small):
    assert small.legal(small.start) == {"noop", "move-car(la1a1, la1a2)", "move-car(la1a1, la2a1)"}
    assert small.legal(small.start - {"not-flattire"}) == {"noop"}


def test_half_of_all_moves_end_in_a_flat_tyre(small):
    state, reward, ended = small.step(small.start, "move-car(la1a1, la2a1)")
    assert (state ^ small.start) - {"not-flattire"} == {"vehicle-at(la1a1)", "vehicle-at(la2a1)"}
    assert (reward, ended) == (-1, False)
    assert small.chance(small.start, "move-car(la1a1, la2a1)", "not-flattire") == 0.5


def test_a_spare_is_loaded_and_then_used_up(small):
    here = "vehicle-at(la2a1)"
    assert small.step({here, "spare-in(la2a1)"}, "loadtire(la2a1)") == ({here, "hasspare"}, -1, False)
    assert small.step({here, "hasspare"}, "changetire") == ({here, "not-flattire"}, -1, False)


def test_the_car_carries_one_spare(small):
    assert small.legal({"vehicle-at(la2a1)", "spare-in(la2a1)", "hasspare"}) == {"noop", "changetire"}


def test_arriving_pays_and_ends_the_episode(small):
    state, reward, ended = small.step({"vehicle-at(la1a2)", "not-flattire"}, "move-car(la1a2, la1a3)")
    assert state >= {"vehicle-at(la1a3)", "goal-reward-received"}
    assert (reward, ended) == (99, True)
