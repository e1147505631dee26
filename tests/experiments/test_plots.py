import numpy as np
import pytest

import relrl
from relrl.experiments.plots import plot_curves


def test_labels_stay_text(tmp_path):
    plot_curves({"cost in $ and $^": {r"$\nonsense$": np.arange(6.0).reshape(2, 3)}}, tmp_path / "a.svg", window=2)
    assert r">$\nonsense$<" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(("name", "message"), [("a.txt", "ends in .png"), ("missing/a.png", "cannot write")])
def test_a_bad_path_is_an_input_error(tmp_path, name, message):
    with pytest.raises(relrl.InputError, match=message):
        plot_curves({"": {"a": np.zeros((1, 3))}}, tmp_path / name)


def test_a_figure_shows_in_a_notebook():
    figure = relrl.evaluate("noop", relrl.load("tireworld-3"), 5).plot()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert set(figure.axes[0].lines[0].get_ydata()) == {-40}


def test_the_maze_shows_values_and_visits():
    task = relrl.loads(*relrl.bundled.maze_from_map("+-+-+-+\n|S  |G|\n+ + + +\n|     |\n+-+-+-+"))
    history = relrl.train(agent := relrl.RmaxAgent(hidden=["wall"]), task, 30)
    _, visits = (axes.images[0].get_array() for axes in relrl.plot_maze(agent, task).axes[:2])
    assert (visits.shape, visits.sum()) == ((2, 3), history.steps.sum())
    values = relrl.plot_maze(best := relrl.solve(task), task).axes[0].images[0].get_array()
    assert (values[0, 0], values[0, 2]) == (pytest.approx(best.value), 0)
