"""Small random RDDL and PPDDL tasks, which mix the constructs that the compiler treats specially."""

import random
import re

from tests.inputs import buttons, declare, flags, rddl_text


class _RddlWriter:
    def __init__(self, seed):
        self.random, self.draws, self.extras = random.Random(seed), 0, []

    def pick(self, *forms):
        return self.random.choice(forms)

    def expand(self, kind, depth, scope):
        variable, fresh = self.pick(*scope, "$a", "$b"), f"?v{len(scope)}"
        leaves = {
            "B": [f"p({variable})", f"~q({variable})", f"go({variable})", "stop", "r", f"LINK({variable}, $b)"],
            "N": ["n", "1", "-2", "0.5", f"COST({variable})", f"p({variable})"],
            "S": ["s", "@dark", "@light", "dial"],
        }
        leaves["B"] += self.extras
        compounds = {
            "B": ["(B ^ B)", "(B | B)", "(B ^ B ^ B)", "(~B)", "(B => B)", "(N < N)", "(N >= N)", "(N == N)"],
            "N": ["(N + N)", "(N - N)", "(N * N)", "(N / 4)", "min[N, N]", "max[N, N]", "abs[N]", "(B + B + B)"],
            "S": ["(if (B) then S else S)"],
        }
        compounds["B"] += ["(S == S)", "(if (B) then B else B)", "(exists_{} B)", "(forall_{} B)"]
        compounds["N"] += ["(if (B) then N else N)", "(sum_{} N)", "(sum_{} B)", "WORTH(S)", "(max_{} N)"]
        compounds["N"] += ["switch (S) { case @mid : N, default : N }"]
        if self.draws and len(scope) < 2 and self.random.random() < 0.3 and kind != "N":
            self.draws -= 1
            drawn = {
                "B": ["Bernoulli(0.25)", "Bernoulli((B + B) / 2)"],
                "S": ["Discrete(shade, @mid : 0.5, @dark : 0.5)"],
            }
            form = self.pick(*drawn[kind])
        elif depth <= 0 or self.random.random() < 0.15:
            return self.pick(*leaves[kind])
        else:
            form = self.pick(*compounds[kind])
        if "_{}" in form:
            form, scope = form.replace("{}", f"{{{fresh} : thing}}"), (*scope, fresh, fresh)
        return self.fill(form, depth - 1, scope)

    def fill(self, form, depth, scope):
        return re.sub(r"\b[BNS]\b", lambda match: self.expand(match[0], depth, scope), form)

    def write(self, form, scope=(), draws=1):
        self.draws = draws
        return self.fill(form, 3, scope)


def random_rddl(seed):
    writer = _RddlWriter(seed)
    precondition = writer.write("forall_{?x : thing} [go(?x) => B]; stop => B;", draws=0)
    cpfs = writer.write("hint = B;")
    writer.extras = ["hint"]
    cpfs += writer.write("p'(?x) = B;", ("?x",)) + writer.write("q'(?x) = B;", ("?x",), 0) + writer.write("s' = S;")
    writer.extras += ["p'($a)"]
    cpfs += writer.write("r' = B;", draws=0) + writer.write("n' = max[-3, min[3, N]];", draws=0)
    declarations = [
        flags("p(thing)", "q(thing)", "r"),
        buttons("go(thing)", "stop"),
        declare("action-fluent", "shade", "@mid", "dial"),
        declare("state-fluent", "shade", "@mid", "s"),
        declare("state-fluent", "real", "1", "n"),
        declare("non-fluent", "real", "2", "COST(thing)", "WORTH(shade)"),
        declare("non-fluent", "bool", "false", "LINK(thing, thing)"),
        "hint : { interm-fluent, bool };",
    ]
    return rddl_text(
        " ".join(declarations),
        cpfs,
        writer.write("N + N"),
        f"action-preconditions {{ {precondition} }};",
        facts="LINK(a, b); LINK(b, b); COST(b) = 0; WORTH(@dark) = -1;",
        start="p(a); q(c);",
        most=writer.pick(1, 2, "pos-inf"),
    )


def random_ppddl(seed):
    generator = random.Random(seed)

    def fill(form, depth, scope):
        if "?new" in form:
            form, scope = form.replace("?new", f"?v{len(scope)}"), (*scope, f"?v{len(scope)}")
        return re.sub(r"\b[CEO]\b", lambda match: expand(match[0], depth - 1, scope), form)

    def expand(kind, depth, scope):
        if kind == "O":
            return generator.choice([*scope, *scope, "a"])
        forms = ["(p O)", "(not (p O))", "(q O O)", "(not (q O O))", "(r)"]
        forms += ["(link O O)", "(not (link O O))", "(= O O)"] if kind == "C" else ["(increase (reward) 2)"]
        if depth > 0 and kind == "C":
            forms = [*forms[:2], "(and C C)", "(or C C)", "(not C)", "(exists (?new) C)", "(forall (?new) C)"]
        elif depth > 0:
            forms = [
                "(and E E)",
                "(when C E)",
                "(probabilistic 0.5 E 1/4 E)",
                *["(forall (?new) E)"] * (len(scope) < 3),
            ]
        return fill(generator.choice(forms), depth, scope)

    action = "(:action {} :parameters (?x ?y) :precondition (or (link ?x ?y) C) :effect (and E E))"
    actions = [fill(action.format(name), 3, ("?x", "?y")) for name in ("one", "two")]
    return f"""(define (domain test) (:constants a b) (:predicates (p ?x) (q ?x ?y) (r) (link ?x ?y))
        {" ".join(actions)})
        (define (problem small) (:domain test) (:init (p b) (link a b)) (:goal (and (r) (q a b) (not (p b)))))"""
