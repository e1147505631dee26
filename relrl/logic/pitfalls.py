"""Slips in a user's program that clingo accepts, and that would give a wrong answer in silence."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from relrl.errors import InputError, joined, suggestion
from relrl.logic.facts import signatures
from relrl.logic.spelling import INTEGERS, Spelling, spelling_of
from relrl.logic.user_program import NAME, UserProgram
from relrl.model.declarations import Model

_BODY = re.compile(r":[-~]((?:\.\.|[^.])*)")
_ATOM = re.compile(rf"({NAME})\s*\(((?:[^()]|\([^()]*\))*)\)")
_RELATION = r"\s*(?:[<>!=]=?)\s*"
_MOST_ERRORS = 20
_OUR_TERMS = ("noop", "false", "real", "large", "not")


def check_pitfalls(model: Model, program: UserProgram) -> None:
    spelling = spelling_of(model)
    checks = _wrapped_integers(program), _stray_names(model, spelling, program), _mixed_order(model, spelling, program)
    if errors := list(itertools.islice(itertools.chain(*checks), _MOST_ERRORS)):
        raise joined(errors)


def _wrapped_integers(program: UserProgram) -> Iterator[InputError]:
    for match in re.finditer(r"(?<![\w'])(?:-\s*)?\d{10,}", program.code):
        digits = "".join(match[0].split())
        if len(digits) > len(str(INTEGERS.start)) or int(digits) not in INTEGERS:
            yield program.fault(*match.span(), "this number does not fit clingo's 32-bit integers.")


def _stray_names(model: Model, spelling: Spelling, program: UserProgram) -> Iterator[InputError]:
    """A name that occurs once, inside one of the task's predicates, and in none of its facts, can match nothing."""
    predicates = {name for name, _ in signatures(model)}
    known = {*spelling.actions.values(), *_OUR_TERMS, *re.findall(NAME, model.rules.text)}
    for body in _BODY.finditer(program.code):
        atoms = (atom for atom in _ATOM.finditer(program.code, *body.span(1)) if atom[1] in predicates)
        for atom in atoms:
            for name in re.compile(NAME).finditer(program.code, *atom.span(2)):
                if program.names[name[0]] == 1 and name[0] not in known and name[0] not in spelling.object_names:
                    is_action = atom[1] == "applicable" and name.start() == atom.start(2)
                    role, names = ("action", spelling.actions) if is_action else ("object", spelling.objects)
                    yield program.fault(
                        *name.span(), f"unknown {role} '{name[0]}'.{suggestion(name[0], names.values())}"
                    )


def _mixed_order(model: Model, spelling: Spelling, program: UserProgram) -> Iterator[InputError]:
    """In clingo's order of terms, every `real(...)` lies above every integer."""
    reals = {(spelling.fluents[x], n) for x, n in spelling.arities.items() if model.fluents[x].range == "real"}
    for body in _BODY.finditer(program.code):
        for atom in _ATOM.finditer(body[1]):
            arguments = atom[2].split(",")
            variable = arguments[-1].strip()
            if (atom[1], len(arguments)) in reals and re.fullmatch(r"[A-Z]\w*", variable):
                mixed = re.compile(rf"\b{variable}{_RELATION}-?\d+|\b\d+{_RELATION}{variable}\b")
                if match := mixed.search(program.code, *body.span(1)):
                    problem = f"{variable} is a real, and cannot be compared with an integer. 2 is real(2, 0)."
                    yield program.fault(*match.span(), problem)
