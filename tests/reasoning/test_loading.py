import pytest

import relrl
from relrl.bundled import repository
from tests.inputs import COURIER, COURIER_PROBLEM, archived, flags, rddl


def test_files_load_in_any_order_under_any_name_as_windows_saves_them(tmp_path):
    domain, problem = relrl.bundled.TASKS["recon-3"](0)
    (tmp_path / "b.txt").write_bytes(b"\xef\xbb\xbf// caf\xe9\r\n" + domain.replace("\n", "\r\n").encode())
    (tmp_path / "a").write_text(problem)
    task = relrl.load(tmp_path / "a", tmp_path / "b.txt")
    assert list(relrl.evaluate("random", task, 20).returns) == list(
        relrl.evaluate("random", relrl.load("recon-3"), 20).returns
    )


def test_the_seed_draws_a_bundled_problem():
    facts = [relrl.load("recon-6", seed=seed).to_facts() for seed in (4, 4, 5)]
    assert facts[0] == facts[1] != facts[2] == relrl.load("recon-6:5").to_facts()


def test_a_problem_alone_borrows_the_domain_of_another_task(tmp_path):
    (tmp_path / "first").write_text(COURIER)
    (tmp_path / "second").write_text(COURIER_PROBLEM.replace("round", "other"))
    assert relrl.load(tmp_path / "second", domain_from=[tmp_path / "first"]).name == "other"


def test_a_misspelt_bundled_name_gets_a_suggestion():
    with pytest.raises(relrl.InputError, match="Did you mean 'recon-3'"):
        relrl.load("recon3")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda task: relrl.load(COURIER), "relrl.loads reads"),
        (lambda task: relrl.loads(COURIER, problem=1), "takes the name"),
        (lambda task: rddl(flags("x"), "x' = x;", horizon=0), "horizon must be at least 1"),
        (lambda task: relrl.query("recon-3", "answer."), "expected a task"),
        (lambda task: relrl.determinize("recon-3"), "expected a task"),
        (lambda task: task.initial_state.replace(["muddy"]), "takes a mapping"),
        (lambda task: task.random_action(task.initial_state, seed=-1), "seed must be"),
    ],
)
def test_a_wrong_argument_is_explained(misuse, message):
    with pytest.raises(relrl.InputError, match=message):
        misuse(relrl.loads(COURIER))


def test_rddlrepository_is_known_by_its_own_names():
    expected = archived("competitions/IPPC2011/SysAdmin/MDP/instance1")
    assert relrl.load("SysAdmin_MDP_ippc2011").to_facts() == expected.to_facts()
    assert sum(len(repository.instances(name)) for name in repository.folders()) == 566
    with pytest.raises(relrl.InputError, match="It has 1, 2, 3"):
        relrl.load("SysAdmin_MDP_ippc2011:11")
    with pytest.raises(relrl.InputError, match="Did you mean 'SysAdmin_MDP_ippc2011'"):
        relrl.load("sysadmin_mdp_2011")
