import pytest

import relrl
from relrl.grounding.terms import below
from tests.inputs import COURIER, buttons, flags, rddl

MANY = ", ".join(f"t{n}" for n in range(200))


def test_too_many_atoms_are_refused_at_their_fluent():
    with pytest.raises(relrl.LimitError, match=r"With 'x'.*RELRL_MAX_GROUND_ATOMS") as caught:
        rddl(flags("x(thing, thing, thing, thing)"), "x'(?a, ?b, ?c, ?d) = Bernoulli(0.5);", objects=MANY)
    assert caught.value.line == 3


def test_a_huge_precondition_is_refused():
    rule = "action-preconditions { forall_{?a : thing, ?b : thing, ?c : thing, ?d : thing} [go => x(?a) | x(?d)]; };"
    with pytest.raises(relrl.LimitError, match="RELRL_MAX_GROUND_SIZE"):
        rddl(flags("x(thing)") + buttons("go"), "x'(?a) = go;", extra=rule, objects=MANY)


def test_a_step_that_would_never_end_is_refused():
    nest = "".join(f"sum_{{?v{n} : thing}} [" for n in range(6)) + "x(?v0) * Normal(0, 1)" + "]" * 6
    with pytest.raises(relrl.LimitError, match="RELRL_MAX_LOOP_ROUNDS"):
        rddl(flags("x(thing)"), f"x'(?a) = ({nest}) > 0;", objects=MANY)


def test_a_quantifier_that_many_cpfs_share_is_ground_once():
    def size(count):
        cpf = "x'(?a) = go(?a) | (x(?a) ^ ~(exists_{?b : thing} [go(?b)]));"
        task = rddl(flags("x(thing)") + buttons("go(thing)"), cpf, objects=", ".join(f"t{n}" for n in range(count)))
        assert list(task.sample(task.initial_state.replace({"x(t1)": True}), "go(t7)", 0)[0]) == [task.fluents[7]]
        return sum(len(term.args) for term in below(update.value for update in task.ground.cpfs.updates))

    assert 0 < size(500) < 6 * size(100)


def test_a_limit_can_be_set(monkeypatch):
    monkeypatch.setenv("RELRL_MAX_GROUND_ACTIONS", "1")
    with pytest.raises(relrl.LimitError, match="limit of 1 ground actions"):
        relrl.loads(COURIER)


def test_only_reachable_actions_are_ground():
    towns = " ".join(f"t{n}" for n in range(3000))
    task = relrl.loads(COURIER.replace("Deal - town", f"Deal {towns} - town"))
    assert (len(task.actions), len(task.engine().actions)) == (3004**2, 2)


def test_the_deepest_nesting_allowed_runs():
    chain = "".join(f"if (n == {k}) then Bernoulli(0.5) + {k} else " for k in range(190)) + "0"
    task = rddl("n : { state-fluent, int, default = 189 };", f"n' = {chain};")
    assert {x.state["n"] for x in task.successors(task.initial_state, "noop")} == {189, 190}
