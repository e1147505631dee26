import operator

import numpy as np
import pytest

import relrl
from relrl.experiments.plots import plot_curves
from relrl.experiments.repeats import repeat


def test_labels_stay_text(tmp_path):
    plot_curves({"cost in $ and $^": {r"$\nonsense$": np.arange(6.0).reshape(2, 3)}}, tmp_path / "a.svg", window=2)
    assert r">$\nonsense$<" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(("name", "message"), [("a.txt", "ends in .png"), ("missing/a.png", "cannot write")])
def test_a_bad_path_is_an_input_error(tmp_path, name, message):
    with pytest.raises(relrl.InputError, match=message):
        plot_curves({"": {"a": np.zeros((1, 3))}}, tmp_path / name)


@pytest.mark.parametrize("jobs", [1, 2])
def test_repeats_keep_their_order(jobs):
    assert repeat(operator.mul, [(n, n) for n in range(5)], jobs) == [0, 1, 4, 9, 16]
