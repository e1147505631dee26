"""Users' ASP rules, ground once with the state left open, for a kernel to evaluate at each step."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from relrl.errors import Error
from relrl.logic.facts import facts_text
from relrl.logic.pitfalls import check_pitfalls
from relrl.logic.rule_syntax import ANSWER, CONTEXT, Signature, checked_clauses, not_stratified
from relrl.logic.solver import Reply, Request
from relrl.logic.spelling import INTEGERS, spelling_of, term
from relrl.logic.user_program import UserProgram
from relrl.logic.user_runs import checked_reply, warn_of_dropped_terms
from relrl.model.atoms import GroundAtom
from relrl.model.declarations import Model

ALWAYS = 0
"""The number of every atom that holds whatever the state."""
_INDEFINITE = 0
"""The head that clingo's reply gives to choices, disjunctions and constraints."""
_ASSIGNED_SUM = re.compile(r"(?<![<>!])=\s*#sum|#sum[^{]*\{[^}]*\}\s*=")


class Rule(NamedTuple):
    """The head holds if the weights of the true literals reach the bound. Literal -n is the negation of atom n."""

    head: int
    bound: int
    body: Sequence[tuple[int, int]]


class Program(NamedTuple):
    """A stratified program over numbered atoms. Each stratum needs only itself, those before it and the inputs.

    `outputs` has the derived atoms that some state may make true, in ASP's spelling.
    """

    inputs: dict[int, GroundAtom]
    strata: list[list[Rule]]
    outputs: dict[GroundAtom, int]

    def needed_for(self, atoms: Iterable[int]) -> Program:
        needed, strata = set(atoms), []
        for stratum in reversed(self.strata):
            if any(rule.head in needed for rule in stratum):
                needed.update(abs(literal) for rule in stratum for literal, _ in rule.body)
                strata.append(stratum)
        inputs = {number: atom for number, atom in self.inputs.items() if number in needed}
        return Program(inputs, strata[::-1], self.outputs)


def ground_knowledge(model: Model, state_atoms: Iterable[GroundAtom]) -> Program:
    """The model's own rules."""
    rules = model.rules
    if not rules.predicates:
        return Program({}, [], {})
    source = UserProgram(rules.text, rules.path)
    program, messages = _ground(model, state_atoms, source, rules.predicates)
    warn_of_dropped_terms(source, messages)
    return program


def ground_context(model: Model, state_atoms: Iterable[GroundAtom], text: str, path: str) -> Program:
    """Rules for a context. They may read the model's derived predicates, but have `context` to themselves."""
    source, known = UserProgram(text, path), UserProgram(model.rules.text, model.rules.path)
    wanted = {clause.head.signature for clause in checked_clauses(model, source) if clause.head.name == CONTEXT}
    # Two primes rename the `context` of the model's own rules, which would otherwise mix with this one.
    ends = [match.end() for match in re.finditer(rf"(?<![\w']){CONTEXT}(?=\s*\()", known.code)]
    renamed = "''".join(known.text[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
    program, messages = _ground(model, state_atoms, source, wanted, renamed)
    warn_of_dropped_terms(source, [] if renamed else messages)
    check_pitfalls(model, source)
    return program


def ground_query(
    model: Model, state_atoms: Iterable[GroundAtom], source: UserProgram, seconds: float
) -> Program | None:
    """None unless the query would also do as rules, stands alone, and is ground within the time without a remark."""
    if re.search("#const|#show", source.code) or any(name in source.names for name, _ in model.rules.predicates):
        return None
    try:
        heads = [clause.head for clause in checked_clauses(model, source, is_query=True)]
        wanted = {head.signature for head in heads if head.name == ANSWER}
        program, messages = _ground(model, state_atoms, source, wanted, seconds=seconds)
    except Error:
        return None
    return None if messages else program


def _ground(
    model: Model,
    state_atoms: Iterable[GroundAtom],
    source: UserProgram,
    wanted: Collection[Signature],
    known: str = "",
    seconds: float = math.inf,
) -> tuple[Program, list[str]]:
    """The program, and clingo's remarks on it. `known` holds further rules, which the source may read."""
    spelling, named = spelling_of(model), {*source.names, *UserProgram(known, "").names}
    signatures = {name: (text, spelling.arities[name]) for name, text in spelling.fluents.items() if text in named}
    inputs = {spelling.atom(atom): atom for atom in state_atoms if atom.name in signatures}
    ours = [f"#defined {name}/{arity}." for name, arity in model.rules.readable] + [f"#external {x}." for x in inputs]
    facts = "\n".join([facts_text(model, [], [], only=named), *ours, known])
    listed = sorted({*wanted, *(signatures[atom.name] for atom in inputs.values())})
    request = Request(source.text, facts, stop_after="grounding", listed=listed, seconds=seconds)
    reply = checked_reply(model, source, request, f"Grounding the rules of {source.path}")
    _check_sums(reply, source)
    return _stratified(reply, inputs, wanted, source), reply.messages


def _check_sums(reply: Reply, source: UserProgram) -> None:
    """clingo grounds `S = #sum {...}` for each total that the open atoms could give, and those wrap at 32 bits."""
    assignment = _ASSIGNED_SUM.search(source.code)
    if assignment and any(sum(map(abs, weights)) not in INTEGERS for *_, weights in reply.rules):
        raise source.fault(*assignment.span(), "a #sum could pass clingo's 32-bit integers. Scale its terms down.")


def _stratified(
    reply: Reply, inputs: Mapping[str, GroundAtom], wanted: Collection[Signature], source: UserProgram
) -> Program:
    """`inputs` has the state's atoms by their text."""
    atoms = {number: GroundAtom(name, tuple(terms)) for name, terms, number in reply.atoms}
    given = {number: inputs[text] for number, atom in atoms.items() if (text := term(*atom)) in inputs}
    rules, truths, strata = defaultdict(list), dict[int, bool](), []
    for head, bound, literals, weights in reply.rules:
        rules[head].append(Rule(head, bound, list(zip(literals, weights or [1] * len(literals), strict=True))))
    for members in _groups(rules):
        stratum = [rule for atom in sorted(members) for rule in rules.get(atom, ())]
        if _INDEFINITE in members or _hinders_itself(stratum, members):
            raise not_stratified(source, {atoms[x].name for x in members if x in atoms})
        strata.append(_simplified(stratum, {x for x in members if x not in given}, truths))
    outputs = {
        GroundAtom(name, tuple(terms)): ALWAYS if truths.get(number) else number
        for name, terms, number in sorted(reply.atoms)
        if (name, len(terms)) in wanted and truths.get(number, number in rules)
    }
    return Program(given, list(filter(None, strata)), outputs).needed_for(outputs.values())


def _hinders_itself(stratum: Iterable[Rule], members: set[int]) -> bool:
    """Whether one of the atoms counts against another, by its negation or by a negative weight."""
    parts = (part for rule in stratum for part in rule.body)
    return any(-literal in members or (literal in members and weight < 0) for literal, weight in parts)


def _groups(rules: Mapping[int, list[Rule]]) -> Iterator[set[int]]:
    """The atoms, in groups that depend on each other, the most basic first."""
    import networkx

    facts = dict.fromkeys(head for head, own in rules.items() if any(not x.body and x.bound <= 0 for x in own))
    yield from ({head} for head in facts)
    graph = networkx.DiGraph()
    graph.add_nodes_from(head for head in rules if head not in facts)
    pairs = ((abs(literal), head) for head in list(graph) for rule in rules[head] for literal, _ in rule.body)
    graph.add_edges_from(pair for pair in pairs if pair[0] not in facts)
    groups = networkx.condensation(graph)
    yield from (groups.nodes[group]["members"] for group in networkx.topological_sort(groups))


def _simplified(stratum: Sequence[Rule], heads: set[int], truths: dict[int, bool]) -> list[Rule]:
    """Without the atoms that are the same in every state. Those of the `heads` that turn out so join the `truths`."""
    kept = []
    for head, bound, body in stratum:
        bound -= sum(weight for literal, weight in body if truths.get(abs(literal)) is (literal > 0))
        body = [(literal, weight) for literal, weight in body if abs(literal) not in truths]
        if sum(min(weight, 0) for _, weight in body) >= bound:
            truths[head] = True
        elif sum(max(weight, 0) for _, weight in body) >= bound:
            kept.append(Rule(head, bound, body))
    undecided = {rule.head for rule in kept if rule.head not in truths}
    truths.update({head: False for head in heads - undecided if head not in truths})
    if undecided and undecided != heads:
        return _simplified([rule for rule in kept if rule.head in undecided], undecided, truths)
    return kept if undecided else []
