"""Inputs that are very wide or very deep in one way. Each must be answered or refused, within the caps.

python -m tests.stress.extremes [NAME ...] [--size 10000]
"""

import argparse
import sys
from functools import partial

import relrl
from tests.inputs import COURIER
from tests.parsing.texts import ppddl, rddl
from tests.stress.caps import capped


def each(form, n, joint=" "):
    return joint.join(form.replace("#", str(k)).replace("+1+", str(k + 1)) for k in range(n))


def task(text):
    relrl.check(relrl.loads(text))


def query(text):
    relrl.query(relrl.loads(COURIER), text)


def rules(text):
    relrl.loads(COURIER, rules=text).to_facts()


def _flags(kind, n):
    return each(f"f# : {{ {kind}, bool, default = false }};", n)


EXTREMES = {
    "long-sum": lambda n: task(rddl(each("# * on", n, " + "))),
    "brackets": lambda n: task(rddl("(" * n + "1" + ")" * n)),
    "else-ifs": lambda n: task(rddl(each("if (n == #) then # else", n) + " 0")),
    "nested-sums": lambda n: task(rddl(each("sum_{?v# : box}", min(n, 60)) + " on * Normal(0, 1)")),
    "many-variables": lambda n: task(rddl("sum_{" + each("?v# : box", n, ",") + "} on")),
    "many-types": lambda n: task(rddl(types=each("t# : object;", n))),
    "type-chain": lambda n: task(rddl(types="t0 : object; " + each("t+1+ : t#;", n))),
    "many-cases": lambda n: task(
        rddl("switch (@e0) {" + each("case @e# : #", n, ",") + "}", types="e : {" + each("@e#", n, ",") + "};")
    ),
    "many-fluents": lambda n: task(rddl(fluents=_flags("state-fluent", n), cpfs=each("f#' = ~f#;", n))),
    "many-actions": lambda n: task(rddl(each("f#", n, " + "), fluents=_flags("action-fluent", n))),
    "cpf-chain": lambda n: task(
        rddl(f"f{n}", fluents=_flags("interm-fluent", n + 1), cpfs="f0 = on; " + each("f+1+ = f# ^ Bernoulli(0.5);", n))
    ),
    "many-misspellings": lambda n: task(rddl(each("g#", n, " + "), fluents=_flags("non-fluent", n))),
    "many-arguments": lambda n: task(
        rddl(fluents=f"f({each('box', n, ',')}) : {{ action-fluent, bool, default = false }};")
    ),
    "many-instances": lambda n: task(rddl() + each("instance i# { domain = d; }", n)),
    "long-name": lambda n: task(rddl("x" + "-" * 10 * n + " " * 10 * n + "y" * 10 * n)),
    "many-schemas": lambda n: task(ppddl(sections=each("(:action a# :effect (increase (f) #))", n))),
    "many-predicates": lambda n: task(ppddl(f"(and {each('(p#)', n)})", sections=f"(:predicates {each('(p#)', n)})")),
    "many-outcomes": lambda n: task(ppddl(f"(probabilistic {each(f'1/{n} (increase (f) #)', n)})")),
    "many-draws": lambda n: task(ppddl(f"(and {each('(probabilistic 0.5 (increase (f) #))', n)})")),
    "many-unions": lambda n: task(
        ppddl(sections=f"(:types {each('t#', n + 1)}) (:predicates {each('(p# ?x - (either t# t+1+))', n)})")
    ),
    "many-parameters": lambda n: task(ppddl(sections=f"(:action a :parameters ({each('?v#', n)} - box) :effect (q))")),
    "nested-whens": lambda n: task(ppddl("(when (q) " * n + "(p)" + ")" * n)),
    "random-start": lambda n: task(ppddl(problem=f"(:init {each('(probabilistic 0.5 (= (f) #))', n)})")),
    "deep-answer": lambda n: query(f"n(0, z). n(I + 1, (T,)) :- n(I, T), I < {n}. answer(T) :- n({n}, T)."),
    "deep-term": lambda n: query("answer(" + "f(" * n + "a" + ")" * n + ")."),
    "many-answers": lambda n: query(f"answer(1..{10 * n})."),
    "query-chain": lambda n: query(each("p#(T) :- p+1+(T), at(T).", n, "\n") + f" p{n}(ayr). answer(T) :- p0(T)."),
    "long-body": lambda n: query("answer :- " + each("not road(cork, deal), # < 5", n, ",") + "."),
    "long-blank": lambda n: query("answer :- at(ayr" + " " * 10 * n + "), " + "(" * n + "1" + ")" * n + " = 1."),
    "rule-chain": lambda n: rules(each("p#(T) :- p+1+(T), not at(T).", n, "\n") + f" p{n}(T) :- at(T)."),
    "rule-cycle": lambda n: rules(f"p(0) :- muddy. p(N + 1) :- p(N), N < {n}. p(0) :- p({n}). p(1) :- not at(deal)."),
    "rule-negations": lambda n: rules(each("p# :- not p+1+.", n, "\n") + f" p{n} :- p0, muddy."),
    "rule-pools": lambda n: rules("p :- " + each("not at(ayr; bude)", min(n, 24), ",") + "."),
    "rule-depth": lambda n: rules("p(" + "1 + (" * n + "1" + ")" * n + ")."),
    "long-action": lambda n: relrl.loads(COURIER).action("Drive(" + "Ayr" * 10 * n + " " * 10 * n + ", Bude) x"),
}


def verdict(name, size):
    return capped(partial(EXTREMES[name], size), seconds=20)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(EXTREMES))
    parser.add_argument("--size", type=int, default=10_000)
    options, kinds = parser.parse_args(), set()
    rules("p :- muddy.")  # Loads the kernels before the forks.
    task(COURIER)
    for name in options.names:
        kinds.add((found := verdict(name, options.size)).kind)
        print(f"{name:18}{found}"[: None if found.kind == "fault" else 120], flush=True)
    sys.exit("fault" in kinds)


if __name__ == "__main__":
    main()
