import networkx
import numpy as np

from relrl.reasoning.variation import doubled, varied
from tests.inputs import archived


def test_variations_differ_but_keep_each_object_in_at_most_one_place():
    model = archived("competitions/IPPC2011/CooperativeRecon/MDP/instance3").model
    random = np.random.default_rng(0)
    variations = [varied(model, [model], random).facts for _ in range(30)]
    assert len({tuple(sorted(facts["objAt"])) for facts in variations}) > 10
    for facts in variations:
        assert len({objects[0] for objects in facts["objAt"]}) == len(facts["objAt"])
        assert len(facts["agentAt"]) == 1
        assert facts["ADJACENT-UP"].keys() <= model.facts["ADJACENT-UP"].keys()


def test_a_doubled_problem_leads_from_the_first_start_to_the_second_goal():
    model = archived("competitions/IPPC2014/TriangleTireworld/MDP/instance1").model
    facts = doubled(model, np.random.default_rng(0)).facts
    ((start,),), ((goal,),) = facts["vehicle-at"], facts["goal-location"]
    assert networkx.shortest_path_length(networkx.DiGraph(list(facts["road"])), start, goal) == 2 + 2
    assert len(facts["spare-in"]) == 2 * 3
