import operator

import pytest

from relrl import cores
from relrl.experiments.repeats import repeat


@pytest.mark.parametrize("jobs", [1, 2])
def test_repeats_keep_their_order(jobs):
    assert repeat(operator.mul, [(n, n) for n in range(5)], jobs) == [0, 1, 4, 9, 16]


@pytest.mark.parametrize(("jobs", "share"), [(None, 1), (1, 8), (3, 2), (20, 1)])
def test_a_run_has_the_same_share_of_the_cores_however_few_runs_are_left(jobs, share):
    with cores.limited_to(8):
        assert repeat(cores.available, [()], jobs) == [share]
