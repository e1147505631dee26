"""The programs of `asp/`, under plain clingo."""

import clingo

from relrl.logic.solver import encoding


def answer_sets(name, facts):
    control, found = clingo.Control(["0"]), []
    control.add(encoding(name) + facts)
    control.ground()
    control.solve(on_model=lambda model: found.append(" ".join(sorted(map(str, model.symbols(shown=True))))))
    return sorted(found)


def test_reachability_is_the_least_fixed_point():
    rules = """initial(at(a)). fact(road(a,b)). fact(road(c,a)).
        enables(go(X,Y)) :- reached(at(X)), fact(road(X,Y)). adds(at(Y)) :- action(go(_,Y))."""
    assert answer_sets("reachability", rules) == ["action(go(a,b)) reached(at(a)) reached(at(b))"]


CHOICES = """branch(0,0,1). branch(0,1,2). branch(0,2,0). branch(0,3,2).
    hidden(1). within(1,0,1). """


def test_all_outcomes_skips_the_impossible_and_makes_a_nested_choice_only_on_its_branch():
    assert answer_sets("outcomes", CHOICES + "method(ao). combine.") == [
        "take(0,0)",
        "take(0,1) take(1,0)",
        "take(0,1) take(1,1)",
        "take(0,3)",
    ]


def test_free_space_takes_the_first_likeliest_branch_and_nothing_hidden():
    assert answer_sets("outcomes", CHOICES + "method(fsa).") == ["keep(0,1) keep(1,0)"]


def test_free_space_keeps_every_branch_whose_probability_varies():
    facts = "branch(0,0,varies). branch(0,1,1). branch(0,2,0). method(fsa)."
    assert answer_sets("outcomes", facts) == ["keep(0,0) keep(0,1)"]


def test_a_path_skips_standing_still_and_an_edge_that_is_always_there_has_no_other_guard():
    facts = "path(0). joins(0..1, a, a, 7). joins(0, a, b, (0; 7)). joins(0, b, a, (7; 8))."
    assert answer_sets("concepts", facts) == ["edge(0,a,b,0) edge(0,b,a,7) edge(0,b,a,8) edge(1,a,a,7)"]
