import pytest

from relrl.bundled import Files, recon

# p1 (base) - p2 (o1) - p3 (hazard) - p4 (o2), and p5 beyond. The base is beside a second hazard, p0.
CORRIDOR = """
non-fluents corridor_facts {
    domain = recon;
    objects { agent : {a1}; pos : {p0, p1, p2, p3, p4, p5}; obj : {o1, o2}; tool : {water, life, camera}; };
    non-fluents {
        WATER_TOOL(water); LIFE_TOOL(life); CAMERA_TOOL(camera); DAMAGE_PROB(water) = 0.6;
        BASE(p1); HAZARD(p0); HAZARD(p3); OBJECT_AT(o1, p2); OBJECT_AT(o2, p4);
        ADJACENT(p0, p1); ADJACENT(p1, p2); ADJACENT(p2, p3); ADJACENT(p3, p4); ADJACENT(p4, p5);
        ADJACENT(p1, p0); ADJACENT(p2, p1); ADJACENT(p3, p2); ADJACENT(p4, p3); ADJACENT(p5, p4);
    };
}
instance corridor {
    domain = recon; non-fluents = corridor_facts; init-state { agentAt(a1, p1); };
    max-nondef-actions = 1; horizon = 40; discount = 1.0;
}
"""
AT_OBJECT = "agentAt(a1, p2)"
WATER, LIFE, CAMERA = (f"useToolOn(a1, {tool}, o1)" for tool in ("water", "life", "camera"))


@pytest.fixture(scope="module")
def corridor(peer):
    return peer(Files(recon().domain, CORRIDOR))


def test_tools_need_an_object_and_repairs_the_base(corridor):
    repairs = {f"repair(a1, {tool})" for tool in ("water", "life", "camera")}
    assert corridor.legal(corridor.start) == {"noop", "move(p0)", "move(p2)", *repairs}
    assert corridor.legal({AT_OBJECT}) == {"noop", "move(p1)", "move(p3)", WATER, LIFE, CAMERA}


def test_moving_is_certain_and_free(corridor):
    assert corridor.step(corridor.start, "move(p2)") == ({AT_OBJECT}, 0, False)


@pytest.mark.parametrize(("cell", "probability"), [("p1", 0), ("p2", 0.3), ("p3", 0.6), ("p5", 0)])
def test_damage_is_full_on_a_hazard_half_beside_one_and_absent_at_the_base(corridor, cell, probability):
    assert corridor.chance({f"agentAt(a1, {cell})"}, "noop", "damaged(water)") == probability


def test_a_repair_mends_one_tool(corridor):
    state = {"agentAt(a1, p1)", "damaged(life)"}
    assert corridor.step(state | {"damaged(water)"}, "repair(a1, water)") == (state, 0, False)


@pytest.mark.parametrize(
    ("atoms", "probability"),
    [([], 0.8), (["damaged(water)"], 0.4), (["damaged(life)"], 0.8), (["waterChecked(o1)"], 0)],
)
def test_water_shows_only_at_the_first_test(corridor, atoms, probability):
    assert corridor.chance({AT_OBJECT, *atoms}, WATER, "waterDetected(o1)") == probability


@pytest.mark.parametrize(
    ("atoms", "probability"),
    [
        ([], 0),
        (["waterDetected(o1)", "lifeChecked(o1)"], 0.8),
        (["waterDetected(o1)", "damaged(life)"], 0.4),
        (["waterDetected(o1)", "lifeChecked(o1)", "lifeChecked2(o1)"], 0),
        (["waterDetected(o1)", "lifeChecked(o1)", "lifeDetected(o1)"], 1),
    ],
)
def test_life_shows_only_after_water_and_within_two_tests(corridor, atoms, probability):
    assert corridor.chance({AT_OBJECT, *atoms}, LIFE, "lifeDetected(o1)") == probability


def test_each_test_is_recorded(corridor):
    state = {AT_OBJECT, "damaged(water)"}
    assert "waterChecked(o1)" in corridor.step(state, WATER)[0]
    once = corridor.step(state, LIFE)[0]
    assert once == state | {"lifeChecked(o1)"}
    assert corridor.step(once, LIFE)[0] == once | {"lifeChecked2(o1)"}


@pytest.mark.parametrize(
    ("atoms", "reward"),
    [(["lifeDetected(o1)"], 20), (["lifeDetected(o1)", "pictureTaken(o1)"], 0), ([], -20), (["pictureTaken(o1)"], -20)],
)
def test_a_good_picture_pays_once_and_a_bad_one_always_costs(corridor, atoms, reward):
    state = {AT_OBJECT, "damaged(water)", *atoms}
    assert corridor.step(state, CAMERA) == (state | {"pictureTaken(o1)"}, reward, False)


def test_the_last_picture_ends_the_episode(corridor):
    assert corridor.step({AT_OBJECT, "pictureTaken(o2)", "lifeDetected(o1)"}, CAMERA)[1:] == (20, True)


def test_cells_are_adjacent_along_rows_and_columns(facts):
    adjacent = facts(recon(size=3), "ADJACENT")
    assert len(adjacent) == 24
    assert {there for here, there in adjacent if here == "p3"} == {"p2", "p6"}
    assert {there for here, there in adjacent if here == "p5"} == {"p2", "p4", "p6", "p8"}


@pytest.mark.parametrize("seed", range(5))
def test_objects_lie_apart_and_the_agent_starts_at_an_empty_base(facts, seed):
    files = recon(size=5, objects=8, seed=seed)
    bases, hazards, sites = ({atom[-1] for atom in facts(files, name)} for name in ("BASE", "HAZARD", "OBJECT_AT"))
    assert (len(bases), len(hazards), len(sites)) == (1, 2, 8)
    assert bases.isdisjoint(hazards | sites)
    assert facts(files, "agentAt") == [("a1", *bases)]


def test_objects_share_cells_on_a_crowded_grid(facts):
    assert len(facts(recon(size=2, objects=9), "OBJECT_AT")) == 9
