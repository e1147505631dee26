import pytest

from relrl.agents.catalogue import AGENTS
from tests.inputs import archived
from tests.stress.agents import exercise
from tests.stress.caps import capped


@pytest.mark.parametrize("name", AGENTS)
def test_each_agent_is_trained_played_saved_and_resumed_on_a_competition_task(name):
    assert exercise(name, archived("competitions/IPPC2011/Elevators/MDP/instance1")).startswith("returns -")


def spin():
    while True:
        pass


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("job", [spin, lambda: 1 / 0, lambda: len(bytearray(10**11))])
def test_a_hang_a_crash_and_runaway_memory_are_faults(job):
    assert capped(job, seconds=1).kind == "fault"
