import pytest

import relrl
from relrl.bundled import repository
from relrl.reasoning.problem_sets import load_each
from tests.inputs import COURIER, archived

DOMAIN, PROBLEM = COURIER.replace("(define (problem", "\0(define (problem").split("\0")


@pytest.fixture
def files(tmp_path):
    texts = [PROBLEM, DOMAIN, PROBLEM.replace("round", "second") + PROBLEM.replace("round", "third")]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.pddl").write_text(text)
    return sorted(map(str, tmp_path.iterdir()))


def test_each_problem_in_the_files_is_a_task(files):
    assert [task.name for task in load_each(files)] == ["round", "second", "third"]
    assert [task.name for task in load_each(files, ["third", "round"])] == ["round", "third"]
    with pytest.raises(relrl.InputError, match="Did you mean 'third'"):
        load_each(files, ["thrd"])


def test_each_name_is_a_task():
    assert [task.fluents.size for task in load_each(["recon-3", "SysAdmin_MDP_ippc2011:3"])] == [42, 20]


def test_rddlrepository_is_known_by_its_own_names():
    expected = archived("competitions/IPPC2011/SysAdmin/MDP/instance1")
    assert relrl.load("SysAdmin_MDP_ippc2011").to_facts() == expected.to_facts()
    assert sum(len(repository.instances(name)) for name in repository.folders()) == 566
    with pytest.raises(relrl.InputError, match="It has 1, 2, 3"):
        relrl.load("SysAdmin_MDP_ippc2011:11")
    with pytest.raises(relrl.InputError, match="Did you mean 'SysAdmin_MDP_ippc2011'"):
        relrl.load("sysadmin_mdp_2011")
