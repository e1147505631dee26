"""ASP programs: queries, rules and contexts."""

import re

import clingo

import relrl
from relrl.logic.user_program import UserProgram
from relrl.reasoning.queries import compiled
from tests.reasoning.test_rules import YARD, answer_set, random_program, random_state
from tests.stress.targets.parts import edited, loaded, require_numbers

QUERIES = [
    'answer(A, N * 2, (A,), -f(A), "t\\"\\n", ()) :- worth(A, N), not lit(A).',
    "answer(A) :- applicable(A). answer(#sup) :- fuel(3). answer :- mode(a, low).",
    "{ in(S) : spot(S) } = 2. :- in(A), in(B), link(A, B).\n"
    "#minimize { N, S : in(S), worth(S, N) }. answer(S) :- in(S).",
    "#const k = 3. n(0, z). n(I + 1, s(T)) :- n(I, T), I < k. answer(T; real(1, 5)) :- n(k, T). % the end\n#show n/2.",
    'answer(large("1e+30"), 1..3, X / Y) :- worth(a, X), worth(b, Y). %* why *% #external e. #defined d/1.',
]
RULES = [
    "reach(A) :- lit(A). reach(B) :- reach(A), link(A, B), not open(A, B).\ncontext(A) :- reach(A), mode(A, low).",
    "#const k = 2. far(A, 0) :- lit(A). far(B, N + 1) :- far(A, N), link(A, B), N < k.\n"
    "least(A, D) :- spot(A), D = #min { N : far(A, N) }. total(T) :- T = #sum { W, A : worth(A, W), lit(A) }.",
    'tag(A, f(A, "x"); A, 1..2) :- spot(A), 1 { open(A, B) : link(A, B) } 2. all :- lit(A) : spot(A). #show all/0.',
]
CONTEXTS = [
    "context(A) :- spot(A), not lit(A).",
    "near(B) :- lit(A), link(A, B). context(A, B) :- near(A), open(A, B), worth(B, N), N > 0.",
    "context(A) :- mode(A, high), #count { B : open(A, B) } >= 1.",
    "location=lit",
    "goal=open",
]


def queries(draw):
    text, task = edited(draw.choice(QUERIES), draw), loaded(YARD)

    def job():
        found = relrl.query(task, text, state := random_state(task, draw))
        control = clingo.Control(["--enum-mode=brave", "--opt-mode=optN", "0"], logger=lambda *_: None)
        control.add(task.to_facts(state) + text.replace("\0", " ").encode(errors="replace").decode())
        control.ground()
        with control.solve(yield_=True) as models:
            last = [[], *(model.symbols(atoms=True) for model in models)][-1]
        assert "#show" in text or len(found) == sum(x.name == "answer" and x.positive for x in last)

    return text, job


def rules(draw):
    text = edited(draw.choice([*RULES, random_program(draw)]), draw)

    def job():
        task = relrl.loads(YARD, rules=text)
        state = random_state(task, draw)
        plain = loaded(YARD).to_facts(state, actions=False) + text.replace("\0", " ").encode(errors="replace").decode()
        assert "#show" in text or answer_set(task.to_facts(state, actions=False)) == answer_set(plain)
        relrl.check(task)
        require_numbers(relrl.train(relrl.MixedAgent(), task, 2).returns)

    return text, job


def repeated_queries(draw):
    """One that can be compiled answers as it does in clingo."""
    text = draw.choice([*QUERIES, *RULES, *CONTEXTS[:3], *[random_program(draw)] * 5])
    text, task = re.sub(r"\b(n|p4|least|tag|context)\b", "answer", text), loaded(YARD)
    text = edited(text, draw) if draw.random() < 0.7 else text

    def job():
        states = [random_state(task, draw) for _ in range(4)]
        expected = [relrl.query(task, text, state) for state in states]
        if ask := compiled(task, UserProgram(text, "query"), 1):
            assert [ask(task.words(state)) for state in states] == expected

    return text, job


def contexts(draw):
    text = edited(draw.choice(CONTEXTS), draw)
    return text, lambda: require_numbers(relrl.train(relrl.FirstOrderAgent(text), loaded(YARD), 2).returns)
