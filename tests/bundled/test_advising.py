from collections import Counter

import pytest

from relrl.bundled import TASKS, Files, advising

CURRICULUM = """
non-fluents curriculum_facts {
    domain = advising;
    objects { course : {a, b, c, d}; };
    non-fluents { PREREQ(a, d); PREREQ(b, d); PREREQ(c, d); PROGRAM_REQUIREMENT(a); PROGRAM_REQUIREMENT(d); };
}
instance curriculum {
    domain = advising; non-fluents = curriculum_facts; max-nondef-actions = 1; horizon = 40; discount = 1.0;
}
"""


@pytest.fixture(scope="module")
def curriculum(peer):
    return peer(Files(advising().domain, CURRICULUM))


@pytest.mark.parametrize(
    ("course", "passed", "probability"), [("a", "", 0.8), ("d", "", 0.2), ("d", "b", 0.4), ("d", "abc", 0.8)]
)
def test_each_prerequisite_passed_makes_a_course_easier(curriculum, course, passed, probability):
    state = {f"passed({other})" for other in passed}
    assert curriculum.chance(state, f"takeCourse({course})", f"passed({course})") == probability


@pytest.mark.parametrize(
    ("state", "action", "reward"),
    [
        (set(), "noop", -10),
        ({"passed(b)"}, "noop", -10),
        ({"passed(a)"}, "noop", -5),
        ({"passed(a)"}, "takeCourse(b)", -6),
        ({"passed(a)", "taken(b)"}, "takeCourse(b)", -7),
    ],
)
def test_attempts_and_missing_required_courses_cost(curriculum, state, action, reward):
    assert curriculum.step(state, action)[1] == reward


def test_an_attempt_is_recorded(curriculum):
    assert curriculum.step(set(), "takeCourse(d)")[0] - {"passed(d)"} == {"taken(d)"}


def test_a_passed_course_cannot_be_taken_again(curriculum):
    assert curriculum.legal({"passed(a)", "passed(b)", "taken(c)"}) == {"noop", "takeCourse(c)", "takeCourse(d)"}


def test_passing_the_last_required_course_ends_the_episode(curriculum):
    steps = [curriculum.step({"passed(d)"}, "takeCourse(a)") for _ in range(50)]
    assert {("passed(a)" in state, ended) for state, _, ended in steps} == {(True, True), (False, False)}


@pytest.mark.parametrize(("name", "width", "required", "links"), [("advising-3", 3, 4, 23), ("advising-5", 4, 8, 33)])
def test_a_curriculum_has_the_shape_of_the_competitions(facts, name, width, required, links):
    files = TASKS[name](0)
    prerequisites = set(facts(files, "PREREQ"))
    assert (len(set(facts(files, "PROGRAM_REQUIREMENT"))), len(prerequisites)) == (required, links)
    assert all(earlier < later for earlier, later in prerequisites)
    counts = Counter(later for _, later in prerequisites)
    assert set(counts) == {f"CS{level}{number + 1}" for level in range(2, 6) for number in range(width)}
    assert max(counts.values()) <= 3
