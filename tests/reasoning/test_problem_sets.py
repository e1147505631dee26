import pytest

import relrl
from relrl.parsing import languages
from relrl.parsing.syntax import parse_blocks
from relrl.reasoning.problem_sets import ProblemSet
from tests.inputs import COURIER_DOMAIN, COURIER_PROBLEM


@pytest.fixture
def files(tmp_path):
    two_more = "".join(COURIER_PROBLEM.replace("round", name) for name in ("second", "third"))
    for number, text in enumerate([COURIER_PROBLEM, COURIER_DOMAIN, two_more]):
        (tmp_path / f"{number}.pddl").write_text(text)
    return sorted(map(str, tmp_path.iterdir()))


def test_each_problem_in_the_files_is_a_task(files):
    assert [task.name for task in ProblemSet(files).tasks()] == ["round", "second", "third"]
    assert [task.name for task in ProblemSet(files).tasks(["third", "round"])] == ["round", "third"]
    with pytest.raises(relrl.InputError, match="Did you mean 'third'"):
        ProblemSet(files).tasks(["thrd"])


def test_each_file_is_parsed_once_for_all_tasks_and_tests(files, monkeypatch):
    parsed = []
    monkeypatch.setattr(languages, "parse_blocks", lambda *x, **y: parsed.append(x[0].path) or parse_blocks(*x, **y))
    given = ProblemSet(files[1:])
    tasks = [*given.tasks(), *given.related("third"), *given.related(files[0])]
    assert [task.name for task in tasks] == ["second", "third", "third", "round"]
    assert sorted(parsed) == files


def test_each_name_is_a_task():
    assert [task.fluents.size for task in ProblemSet(["recon-3", "SysAdmin_MDP_ippc2011:3"]).tasks()] == [42, 20]


def test_instances_in_several_files_may_share_a_block_of_non_fluents(tmp_path):
    def written(name, *texts):
        (tmp_path / name).write_text("".join(texts))
        return str(tmp_path / name)

    domain = "domain d { pvariables { PAY : { non-fluent, int, default = 0 }; }; reward = PAY; }"
    block = "non-fluents shared { non-fluents { PAY = %d; }; }"
    instance = "instance i%d { non-fluents = shared; }"
    first, second = written("1", domain, block % 5, instance % 1), written("2", instance % 2)
    third = written("3", block % 7, instance % 3)
    given = ProblemSet([first])
    tasks = [*ProblemSet([first, second]).tasks(), *given.related(second), *given.related(third)]
    assert [task.initial_state["PAY"] for task in tasks] == [5, 5, 5, 7]
