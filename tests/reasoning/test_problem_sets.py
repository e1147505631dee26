import pytest

import relrl
from relrl.bundled import repository
from relrl.parsing import languages
from relrl.parsing.syntax import parse_blocks
from relrl.reasoning.problem_sets import ProblemSet
from tests.inputs import COURIER, archived

DOMAIN, PROBLEM = COURIER.replace("(define (problem", "\0(define (problem").split("\0")


@pytest.fixture
def files(tmp_path):
    texts = [PROBLEM, DOMAIN, PROBLEM.replace("round", "second") + PROBLEM.replace("round", "third")]
    for number, text in enumerate(texts):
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


def test_rddlrepository_is_known_by_its_own_names():
    expected = archived("competitions/IPPC2011/SysAdmin/MDP/instance1")
    assert relrl.load("SysAdmin_MDP_ippc2011").to_facts() == expected.to_facts()
    assert sum(len(repository.instances(name)) for name in repository.folders()) == 566
    with pytest.raises(relrl.InputError, match="It has 1, 2, 3"):
        relrl.load("SysAdmin_MDP_ippc2011:11")
    with pytest.raises(relrl.InputError, match="Did you mean 'SysAdmin_MDP_ippc2011'"):
        relrl.load("sysadmin_mdp_2011")
