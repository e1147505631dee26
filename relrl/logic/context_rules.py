"""Users' ASP rules for a context, ground once with the state left open, for a kernel to evaluate at each step."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import clingo

from relrl.errors import InputError
from relrl.logic.facts import facts_text
from relrl.logic.query import answers
from relrl.logic.spelling import Spelling
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Kind, Model

_QUESTION = "".join(
    f"answer({variables}) :- context({variables}). #defined context/{arity}."
    for arity in range(1, 7)
    for variables in [",".join(f"X{n}" for n in range(arity))]
)
_COMMENT = re.compile(r"%\*.*?\*%|%[^\n]*", re.DOTALL)


class Rule(NamedTuple):
    """The head holds if the weights of the true literals reach the bound. Literal -n is the negation of atom n."""

    head: int
    bound: int
    body: Sequence[tuple[int, int]]


class Program(NamedTuple):
    """A stratified program over numbered atoms. Each stratum needs only itself, those before it and the inputs."""

    inputs: dict[int, GroundAtom]
    strata: list[list[Rule]]
    outputs: dict[GroundAtom, int]


def derived(model: Model, facts: str, rules: str, path: str) -> set[GroundAtom]:
    """The `context` atoms of any answer set. clingo runs under its limits, and errors point into the rules."""
    return {GroundAtom("context", x) for x in answers(model, facts, rules, path, cautious=False, ours=_QUESTION)}


def ground(model: Model, state_atoms: Sequence[GroundAtom], rules: str, path: str) -> Program:
    spelling = Spelling(model)
    _check_vocabulary(model, spelling, rules)
    statics, inputs = facts_text(model, [], []), {spelling.atom(atom): atom for atom in state_atoms}
    # This run meets faulty and endless programs, in a process that can be stopped, before they are ground in ours.
    possible = derived(model, statics + "".join(f"{{{text}}}." for text in inputs), rules, path)
    for name in (x for atom in possible for x in atom.arguments if x not in spelling.objects):
        raise InputError(f"the context's rules derive context(...) of {name!r}, which is no object of the task.")
    control, observer = clingo.Control(["--warn=none"]), _Observer()
    control.register_observer(observer, replace=True)
    control.add(statics + "".join(f"#external {text}." for text in inputs))
    control.add(rules)
    control.ground()
    if not observer.is_definite:
        raise InputError("a context's rules must have one answer set a state: no choices, and no constraints.")
    numbers = {text: atom.literal for text in inputs if (atom := control.symbolic_atoms[clingo.parse_term(text)])}
    outputs = {}
    for wanted in sorted(possible):
        found = control.symbolic_atoms[clingo.parse_term(spelling.atom(wanted, names={"context": "context"}))]
        assert found
        outputs[wanted] = found.literal
    if any(number in observer.rules for number in numbers.values()):
        raise InputError("a context's rules may read the state's fluents, but not derive them.")
    strata = list(_strata(observer.rules, list(outputs.values())))
    return Program({number: inputs[text] for text, number in numbers.items()}, strata, outputs)


def _check_vocabulary(model: Model, spelling: Spelling, rules: str) -> None:
    numeric = [spelling.fluents[x.name] for x in model.fluents_of(Kind.STATE) if x.range in ("int", "real")]
    for name in ("applicable", *numeric):
        if re.search(rf"(?<![\w']){re.escape(name)}\s*\(", _COMMENT.sub("", rules)):
            raise InputError(f"a context's rules cannot read '{name}': actions and numeric state fluents are not open.")


class _Observer(clingo.Observer):
    def __init__(self) -> None:
        self.rules: dict[int, list[Rule]] = defaultdict(list)
        self.is_definite = True

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self.weight_rule(choice, head, len(body), [(literal, 1) for literal in body])

    def weight_rule(self, choice: bool, head: Sequence[int], lower_bound: int, body: Sequence[tuple[int, int]]) -> None:
        if choice or len(head) != 1:
            self.is_definite = False
        else:
            self.rules[head[0]].append(Rule(head[0], lower_bound, list(body)))


def _strata(rules: dict[int, list[Rule]], outputs: Sequence[int]) -> Iterator[list[Rule]]:
    """The rules that the outputs need, in groups that depend on each other, the most basic first."""
    import networkx

    root = 0
    graph = networkx.DiGraph([(root, atom) for atom in outputs])
    graph.add_edges_from((head, abs(literal)) for head in rules for rule in rules[head] for literal, _ in rule.body)
    groups = networkx.condensation(graph.subgraph(networkx.descendants(graph, root) if outputs else ()))
    for group in reversed(list(networkx.topological_sort(groups))):
        members = groups.nodes[group]["members"]
        stratum = [rule for atom in sorted(members) for rule in rules.get(atom, ())]
        if any(-literal in members for rule in stratum for literal, _ in rule.body):
            raise InputError("a context's rules must have one answer set a state: no atom may depend on its negation.")
        yield stratum
