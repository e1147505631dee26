"""Files in the first released format must open in every later version. Never write a sample anew.

`python -m tests.agents.test_saved_samples` writes those of new agents.
"""

import json
from pathlib import Path

import pytest

import relrl
from relrl.agents.catalogue import AGENTS, built_in

SAMPLES = Path(__file__).parent / "format-1"


def ratings(agent, task):
    return {str(action): value for action, value in agent.q_values(task, task.initial_state).items()}


@pytest.mark.parametrize("name", AGENTS)
def test_a_sample_rates_as_it_did_and_trains_on(name):
    task, agent = relrl.load(SAMPLES / "ferry.pddl"), relrl.load_agent(SAMPLES / f"{name}.agent")
    assert type(agent) is built_in(name)
    assert ratings(agent, task) == pytest.approx(json.loads((SAMPLES / f"{name}.json").read_text()), rel=1e-5)
    assert len(relrl.train(agent, task, 50, resume=True).returns) == 50


if __name__ == "__main__":
    for name in (name for name in AGENTS if not (SAMPLES / f"{name}.agent").exists()):
        relrl.train(agent := built_in(name)(), task := relrl.load(SAMPLES / "ferry.pddl"), 40)
        agent.save(SAMPLES / f"{name}.agent")
        (SAMPLES / f"{name}.json").write_text(json.dumps(ratings(agent, task)) + "\n")
