import pytest

from relrl.bundled import Files, inspection

SITE = """
non-fluents site_facts {
    domain = inspection;
    objects { pos : {dock, tower, yard}; obj : {o1, o2, o3}; };
    non-fluents { DOCK(dock); TOWER(tower); OBJECT_AT(o1, yard); OBJECT_AT(o2, yard); OBJECT_AT(o3, tower); };
}
instance site {
    domain = inspection; non-fluents = site_facts; init-state { robotAt(dock); calibrated; };
    max-nondef-actions = 1; horizon = 40; discount = 1.0;
}
"""


@pytest.fixture(scope="module")
def site(peer):
    return peer(Files(inspection().domain, SITE))


def test_each_place_allows_its_own_actions(site):
    assert site.legal(site.start) == {"noop", "move(tower)", "move(yard)", "survey(dock)", "calibrate(dock)"}
    assert site.legal({"robotAt(tower)"}) == {"noop", "move(dock)", "move(yard)", "survey(tower)", "transmit(tower)"}


def test_a_survey_opens_the_objects_there_to_inspection(site):
    before = {"robotAt(yard)", "surveyed(tower)"}
    assert site.legal(before | {"surveyed(yard)"}) - site.legal(before) == {"inspect(o1)", "inspect(o2)"}


def test_one_move_reaches_any_place(site):
    assert site.step(site.start, "move(yard)") == ({"robotAt(yard)", "calibrated"}, 0, False)


@pytest.mark.parametrize(
    ("atoms", "action", "atom", "probability"),
    [
        (["calibrated"], "survey(yard)", "surveyed(yard)", 1),
        ([], "survey(yard)", "surveyed(yard)", 0.2),
        (["surveyed(yard)"], "survey(yard)", "surveyed(yard)", 1),
        (["surveyed(yard)", "calibrated"], "inspect(o1)", "inspected(o1)", 1),
        (["surveyed(yard)"], "inspect(o1)", "inspected(o1)", 0.9),
        (["surveyed(yard)", "calibrated"], "inspect(o1)", "calibrated", 0.85),
        (["surveyed(yard)"], "inspect(o1)", "calibrated", 0),
        (["calibrated"], "survey(yard)", "calibrated", 1),
    ],
)
def test_the_camera_has_the_papers_probabilities(site, atoms, action, atom, probability):
    assert site.chance({"robotAt(yard)", *atoms}, action, atom) == probability


def test_the_dock_restores_calibration(site):
    assert site.step({"robotAt(dock)"}, "calibrate(dock)") == (site.start, 0, False)


def test_each_inspected_object_pays_once_and_the_last_ends_the_episode(site):
    state, *outcome = site.step({"robotAt(tower)", "inspected(o1)", "inspected(o2)"}, "transmit(tower)")
    assert outcome == [40, False]
    assert site.step(state, "transmit(tower)") == (state, 0, False)
    assert site.step(state | {"inspected(o3)"}, "transmit(tower)")[1:] == (20, True)
