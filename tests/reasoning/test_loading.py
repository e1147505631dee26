import pytest

import relrl
from tests.inputs import COURIER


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
    assert facts[0] == facts[1] != facts[2]


def test_a_problem_alone_borrows_the_domain_of_another_task(tmp_path):
    (tmp_path / "first").write_text(COURIER)
    (tmp_path / "second").write_text(COURIER[COURIER.index("(define (problem") :].replace("round", "other"))
    assert relrl.load(tmp_path / "second", domain_from=[tmp_path / "first"]).name == "other"


def test_a_misspelt_bundled_name_gets_a_suggestion():
    with pytest.raises(relrl.InputError, match="Did you mean 'recon-3'"):
        relrl.load("recon3")
