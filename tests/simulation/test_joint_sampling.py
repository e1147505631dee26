import math
from collections import Counter

import numpy as np
import pytest

import relrl

CREW = """
domain crew {
    types { job : object; pace : {@slow, @steady, @fast}; };
    pvariables {
        COST(job) : { non-fluent, int, default = 1 };
        done(job) : { state-fluent, bool, default = false };
        work(job) : { action-fluent, bool, default = false };
        speed : { action-fluent, pace, default = @steady };
    };
    cpfs { done'(?j) = done(?j) | work(?j); };
    reward = sum_{?j : job} [work(?j)];
    action-preconditions {
        forall_{?j : job} [work(?j) => ~done(?j)];
        (sum_{?j : job} [COST(?j) * work(?j)]) <= 3 + (speed == @fast);
    };
}
non-fluents site { domain = crew; objects { job : {%s}; }; non-fluents { COST(j2) = 2; COST(j5) = 3; }; }
instance day { domain = crew; non-fluents = site; max-nondef-actions = pos-inf; horizon = 1; discount = 1.0; }
"""


@pytest.fixture(scope="module")
def crew():
    task = relrl.loads(CREW % ", ".join(f"j{n}" for n in range(14)))
    assert task.engine().actions is None
    return task


@pytest.mark.parametrize("left", [3, 7])
def test_every_legal_joint_action_is_as_likely_whether_they_are_few_or_many(crew, left):
    state = crew.initial_state.replace({f"done(j{n})": True for n in range(left, 14)})
    legal, generator = list(crew.applicable(state)), np.random.default_rng(0)
    counts = Counter(crew.random_action(state, generator) for _ in range(50 * len(legal)))
    assert set(counts) == set(legal)
    assert (len(legal) > 64) == (left == 7)
    chi_square = sum((count - 50) ** 2 / 50 for count in counts.values())
    assert chi_square < len(legal) + 4 * math.sqrt(2 * len(legal))


def test_a_draw_does_not_depend_on_what_was_drawn_before(crew):
    states = [crew.initial_state.replace({f"done(j{n})": n != k for n in range(2, 14)}) for k in range(2, 14)]
    first, again = ([crew.random_action(x, seed) for seed in range(20) for x in states] for _ in range(2))
    assert first == again
