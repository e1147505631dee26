import numpy as np

from relrl.reasoning.variation import varied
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
