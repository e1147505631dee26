"""The text of users' rules as clauses, without all that a kernel could not evaluate."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import clingo
from clingo import ast
from clingo.ast import AST, ASTType

from relrl import limits
from relrl.errors import InputError, LimitError, Position
from relrl.logic.facts import signatures
from relrl.logic.solver import Request
from relrl.logic.spelling import spelling_of
from relrl.logic.user_program import UserProgram
from relrl.logic.user_runs import checked_reply
from relrl.model.declarations import Kind, Model

Signature: TypeAlias = tuple[str, int]

ANSWER, CONTEXT = "answer", "context"
NUMBER, COMPOUND = "#number", "#compound"
"""A term is one of these two, or a variable after a `?`, or the text of a constant."""

_ARITHMETIC = (ASTType.BinaryOperation, ASTType.UnaryOperation, ASTType.Interval)
_EXTREMES = (ast.AggregateFunction.Min, ast.AggregateFunction.Max)
_HARMLESS = (ASTType.Comment, ASTType.Defined, ASTType.Definition, ASTType.ShowSignature, ASTType.ShowTerm)
_HEADS = {ASTType.Aggregate: "choices", ASTType.HeadAggregate: "choices", ASTType.Disjunction: "disjunctions"}
_ONE_ANSWER = "rules must have one answer set a state"


class Use(NamedTuple):
    """An atom in a rule. It is `plain` if it stands by itself: not negated, in an aggregate or in a condition."""

    name: str
    terms: tuple[str, ...]
    position: Position
    plain: bool = True

    @property
    def signature(self) -> Signature:
        return self.name, len(self.terms)


class Body(NamedTuple):
    """In each of the `equalities`, a term equals one of some others, which have the conditions of an aggregate."""

    uses: list[Use]
    equalities: list[tuple[str, list[tuple[str, Body | None]]]]


class Clause(NamedTuple):
    head: Use
    body: Body


def checked_clauses(model: Model, source: UserProgram, is_query: bool = False) -> list[Clause]:
    # clingo meets a faulty text in a process of its own, before it parses it in ours.
    checked_reply(model, source, Request(source.text, stop_after="parsing"), "Reading the rules")
    _check_vocabulary(model, found := _clauses(source), is_query)
    return found


def _clauses(source: UserProgram) -> list[Clause]:
    statements: list[AST] = []
    ast.parse_string(source.text, statements.append, logger=lambda *_: None)
    try:
        return list(_Reader(source, statements).clauses())
    except RecursionError:
        raise LimitError("the rules are nested too deeply.", source.position(1, 1, 1)) from None


def not_stratified(source: UserProgram, names: set[str]) -> InputError:
    """Points at a rule that closes a cycle through negation, if possible among the predicates of these names."""
    import networkx

    pairs = [(clause.head, use) for clause in _clauses(source) for use in clause.body.uses]
    graph = networkx.DiGraph([(head.signature, use.signature) for head, use in pairs])
    cycle = {x: n for n, members in enumerate(networkx.strongly_connected_components(graph)) for x in members}
    closing = [(head, use) for head, use in pairs if not use.plain and cycle[head.signature] == cycle[use.signature]]
    closing.sort(key=lambda pair: not {pair[0].name, pair[1].name} <= names)
    message = f"{_ONE_ANSWER}: no atom may depend on its negation, or on an aggregate that it could make false."
    return InputError(message, closing[0][1].position if closing else None)


def _check_vocabulary(model: Model, found: Iterable[Clause], is_query: bool) -> None:
    spelling = spelling_of(model)
    fluents = {(text, spelling.arities[name]): model.fluents[name] for name, text in spelling.fluents.items()}
    closed = {("applicable", 1): "only queries see the actions"}
    for signature, fluent in fluents.items():
        if fluent.kind is Kind.STATE and fluent.range in ("int", "real"):
            closed[signature] = "only queries see numeric state fluents, whose values cannot be listed in advance"
        elif fluent.kind not in (Kind.STATE, Kind.STATIC):
            closed[signature] = "it is no part of a state"
    taken = {*fluents, *signatures(model), *(x for x in model.rules.predicates if x[0] != CONTEXT)}
    for head, body in found:
        if head.name == ANSWER and not is_query:
            raise InputError(f"rules cannot derive '{ANSWER}', which is kept for queries.", head.position)
        if head.signature in taken:
            problem = f"'{head.name}' is one of the task's predicates. Rules may read those, but not derive them."
            raise InputError(problem, head.position)
        for use in (use for use in body.uses if use.signature in closed):
            raise InputError(f"rules cannot read '{use.name}': {closed[use.signature]}.", use.position)


class _Reader:
    def __init__(self, source: UserProgram, statements: list[AST]) -> None:
        self._source, self._statements = source, statements
        self._constants = dict[str, str]()  # `_term` looks into it while it is being filled.
        self._constants = {x.name: self._term(x.value) for x in statements if x.ast_type is ASTType.Definition}

    def clauses(self) -> Iterator[Clause]:
        for statement in self._statements:
            kind = statement.ast_type
            if kind is ASTType.Rule:
                yield from (Clause(self._head(rule), self._body(rule.body)) for rule in self._unpooled(statement))
            elif kind not in _HARMLESS and not (kind is ASTType.Program and statement.name == "base"):
                raise InputError(f"{_ONE_ANSWER}: no directives but #const, #defined and #show.", self._at(statement))

    def _unpooled(self, rule: AST) -> Sequence[AST]:
        """`p(a; b)` stands for two rules, so a few pools can stand for millions."""
        if ";" not in (text := str(rule)):
            return [rule]
        copies = math.prod(len(pool.arguments) for pool in _within(rule, ASTType.Pool))
        limits.FILE_SIZE.check(copies * len(text), "with its pools written out, this rule", self._at(rule))
        return rule.unpool()

    def _at(self, node: AST) -> Position:
        begin, end = node.location
        length = end.column - begin.column if end.line == begin.line else 1
        return self._source.position(begin.line, self._source.in_characters(begin.line, begin.column), length)

    def _head(self, rule: AST) -> Use:
        head = rule.head
        if head.ast_type is not ASTType.Literal or head.sign or head.atom.ast_type is not ASTType.SymbolicAtom:
            raise InputError(f"{_ONE_ANSWER}: no {_HEADS.get(head.ast_type, 'constraints')}.", self._at(rule))
        return self._use(head.atom.symbol, True)

    def _use(self, atom: AST, plain: bool) -> Use:
        if atom.ast_type is not ASTType.Function:
            raise InputError("rules have no classical negation. For an atom that is false, use 'not'.", self._at(atom))
        return Use(atom.name, tuple(map(self._term, atom.arguments)), self._at(atom), plain)

    def _term(self, term: AST) -> str:
        if term.ast_type is ASTType.Variable:
            return f"?{term.name}"
        if term.ast_type is ASTType.SymbolicTerm:
            is_number = term.symbol.type not in (clingo.SymbolType.Function, clingo.SymbolType.String)
            return NUMBER if is_number else self._constants.get(str(term), str(term))
        return NUMBER if term.ast_type in _ARITHMETIC else COMPOUND

    def _body(self, literals: Iterable[AST]) -> Body:
        body = Body([], [])
        for literal in literals:
            atom = literal.atom if literal.ast_type is ASTType.Literal and not literal.sign else None
            is_plain = atom is not None and atom.ast_type is ASTType.SymbolicAtom
            body.uses.extend(self._use(x.symbol, is_plain) for x in _within(literal, ASTType.SymbolicAtom))
            body.equalities.extend(self._equalities(atom) if atom is not None else ())
        return body

    def _equalities(self, atom: AST) -> Iterator[tuple[str, list[tuple[str, Body | None]]]]:
        if atom.ast_type is ASTType.SymbolicAtom:
            for term in atom.symbol.arguments:
                yield from self._inner_variables(term)
        elif atom.ast_type is ASTType.Comparison:
            lefts = [atom.term, *(guard.term for guard in atom.guards)]
            for left, guard in zip(lefts, atom.guards, strict=False):
                for one, other in ((left, guard.term), (guard.term, left)) if _is_equal(guard) else ():
                    yield self._term(one), [(self._term(other), None)]
                    yield from self._inner_variables(one)
        elif atom.ast_type in (ASTType.BodyAggregate, ASTType.Aggregate):
            options: list[tuple[str, Body | None]] = [(NUMBER, None)]
            if atom.ast_type is ASTType.BodyAggregate and atom.function in _EXTREMES:
                options = [(self._term(x.terms[0]), self._body(x.condition)) for x in atom.elements if x.terms]
            yield from ((self._term(x.term), options) for x in (atom.left_guard, atom.right_guard) if _is_equal(x))

    def _inner_variables(self, term: AST) -> Iterator[tuple[str, list[tuple[str, Body | None]]]]:
        """Those that matching a sum or a compound term binds."""
        if (kind := self._term(term)) in (NUMBER, COMPOUND):
            for name in re.findall(r"(?<![\w'])_*[A-Z][\w']*", str(term)):
                yield f"?{name}", [(NUMBER if str(term).startswith("real(") else kind, None)]


def _is_equal(guard: AST | None) -> bool:
    return guard is not None and guard.comparison == ast.ComparisonOperator.Equal


def _within(node: AST, kind: ASTType) -> Iterator[AST]:
    if node.ast_type is kind:
        yield node
        if kind is ASTType.SymbolicAtom:  # Atoms do not nest, and walking clingo's trees is slow.
            return
    for child in (getattr(node, key) for key in node.child_keys):
        for each in [child] if isinstance(child, AST) else child or ():
            yield from _within(each, kind)
