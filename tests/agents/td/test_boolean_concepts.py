import pytest

import relrl
from relrl.concepts.boolean import boolean_concepts, with_concepts
from relrl.model.atoms import GroundAtom
from tests.agents.td.texts import declared, rddl, weights
from tests.reasoning.test_rules import DEPOT


def school(count=4, rules=None):
    """c0 and c1 prepare for c2, and each later course for the next. A course is passed once it is prepared for."""
    names = [f"c{n}" for n in range(count)]
    return rddl(
        declared("non", "PREREQ(course, course)", "NEEDED(course)")
        + declared("state", "passed(course)")
        + declared("action", "take(course)"),
        "passed'(?c) = passed(?c) | (take(?c) ^ [forall_{?p : course} [PREREQ(?p, ?c) => passed(?p)]]);",
        "sum_{?c : course} [passed'(?c) - passed(?c) - 0.5 * take(?c)]",
        types="course : object;",
        objects=f"course : {{{', '.join(names)}}};",
        facts=f"PREREQ(c0, c2); NEEDED({names[-1]});"
        + "".join(f"PREREQ(c{n}, c{n + 1});" for n in range(1, count - 1)),
        extra="termination { forall_{?c : course} [NEEDED(?c) => passed(?c)]; };",
        horizon=count + 2,
        rules=rules,
    )


def true_of(task, state):
    """By concept, the objects that it holds of."""
    derivation, words = with_concepts(task, boolean_concepts(task)), task.words(state)
    return {
        name: sorted(" ".join(x) for x in atoms if derivation.value(GroundAtom(name, x), words))
        for name, atoms in derivation.cases.items()
    }


def test_concepts_have_their_hand_worked_values():
    task = school()
    found = true_of(task, task.initial_state.replace({"passed(c0)": True}))
    assert found["[some PREREQ⁻¹: passed]"] == ["c2"]
    assert found["[all PREREQ⁻¹: passed]"] == ["c0", "c1"]
    assert found["[some PREREQ⁻¹]"] == ["c2", "c3"]
    assert found["[some PREREQ: unmet passed]"] == ["c2"]
    assert found["[unmet passed]"] == ["c3"]
    assert (found["[some (course): passed]"], found["[all (course): passed]"]) == ([""], [])
    assert "[some (course)]" not in found


def test_concepts_cover_cells_and_derived_predicates():
    task = rddl(
        declared("non", "EAST(x, x)") + declared("state", "fire(x, y)") + declared("action", "douse(x, y)"),
        "fire'(?x, ?y) = ~douse(?x, ?y) ^ Bernoulli(0.5);",
        "0",
        types="x : object; y : object;",
        objects="x : {x1, x2, x3}; y : {y1, y2};",
        facts="EAST(x1, x2); EAST(x2, x3);",
        rules="calm(X, Y) :- x(X), y(Y), not fire(X, Y). lone(X, Y) :- fire(X, Y), calm(X, _).",
    )
    found = true_of(task, task.initial_state.replace({"fire(x2, y1)": True}))
    assert (found["[some EAST: fire]"], found["[some EAST⁻¹: fire]"]) == (["x1 y1"], ["x3 y1"])
    assert found["[some EAST: lone]"] == ["x1 y1"]
    assert "[some EAST: calm]" not in found, "it only negates [all EAST: fire]"


def test_the_objects_in_a_problems_goal_give_no_concepts_of_their_own():
    names = [concept.name for concept in boolean_concepts(relrl.loads(DEPOT))]
    assert "[goal at]" in names
    assert [name for name in names if "is far" in name] == []


def test_an_agent_with_concepts_sees_all_prerequisites_on_a_larger_task(tmp_path):
    agent, large = relrl.FirstOrderAgent(concepts=True, free_variables=False, gamma=0), school(9)
    relrl.train(agent, school(), episodes=500)
    assert "[all PREREQ⁻¹: passed](?course)" in agent.explain()
    agent.save(tmp_path / "school.agent")
    loaded = relrl.load_agent(tmp_path / "school.agent")
    assert (loaded.settings()["concepts"], weights(loaded)) == (True, weights(agent))
    assert relrl.evaluate(loaded, large, episodes=3).mean == 9 * 0.5
    with pytest.raises(relrl.InputError, match="another domain"):
        relrl.evaluate(loaded, relrl.load("tireworld-3"))
