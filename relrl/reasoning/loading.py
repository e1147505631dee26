"""Files, texts and bundled names to tasks."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from relrl import arguments, bundled
from relrl.bundled import repository
from relrl.errors import InputError, suggestion
from relrl.grounding.headroom import building_graphs
from relrl.logic.rule_types import with_rules
from relrl.outputs import PathLike
from relrl.parsing import Document, Source, read, translate
from relrl.simulation.task import Task


def load(
    *paths: PathLike,
    problem: str | None = None,
    seed: int = 0,
    domain_from: Sequence[PathLike] = (),
    rules: PathLike | None = None,
) -> Task:
    """Reads a task from RDDL or PPDDL files in any order, or takes a bundled one by name.

    `problem` picks one of several in the files. `seed` draws the problem of a bundled task that is randomised. Files
    that lack the domain, or non-fluents that they name, take those of `domain_from`: a task's files or bundled name.
    `"recon-3:4"` is short for seed 4. Where rddlrepository is installed,
    `"SysAdmin_MDP_ippc2011:5"` is instance 5 of that problem.
    `rules` adds derived predicates, in stratified ASP: the path of a file, or its text.
    """
    return task_of(documents(paths, seed), problem, rules, documents(domain_from, seed) if domain_from else ())


def loads(*texts: str, problem: str | None = None, rules: PathLike | None = None) -> Task:
    """Like `load`, from the text of the files."""
    if not texts or not all(isinstance(text, str) for text in texts):
        raise InputError("loads needs the text of a task's files, as strings.")
    names = ["<text>"] if len(texts) == 1 else [f"<text {n}>" for n in range(1, len(texts) + 1)]
    return task_of([Document(Source(name, text)) for name, text in zip(names, texts, strict=True)], problem, rules)


def documents(paths: Sequence[PathLike], seed: int) -> list[Document]:
    """Of some files, or of one task's name."""
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("load needs the paths of a task's files, or the name of a bundled task.")
    if len(paths) == 1 and is_name(name := os.fspath(paths[0])):
        return list(map(Document, _named_sources(name, seed)))
    return [Document(read(path)) for path in paths]


def is_name(text: str) -> bool:
    """Whether this is meant as the name of a task, rather than as a path."""
    is_path = os.path.exists(text) or "." in text or os.sep in text
    return not is_path or (text in bundled.TASKS and not os.path.isfile(text))


def _named_sources(name: str, seed: int) -> list[Source]:
    domain, _, instance = name.partition(":")
    if domain in bundled.TASKS and (name == domain or re.fullmatch("[0-9]{1,20}", instance)):
        texts = bundled.TASKS[domain](int(instance) if instance else arguments.whole("seed", seed))
        return [Source(f"<{name} domain>", texts[0]), Source(f"<{name} problem>", texts[1])]
    if domain in repository.folders():
        return list(map(read, repository.files(domain, instance or None)))
    hint = suggestion(domain, [*bundled.TASKS, *repository.folders()]) or " 'relrl tasks' lists the names."
    if instance and not repository.folders():
        hint = " For rddlrepository's problems, pip install rddlrepository."
    raise InputError(f"'{name}' is neither a file nor a bundled task.{hint}")


def task_of(
    held: Sequence[Document], problem: str | None, rules: PathLike | None, domain_from: Sequence[Document] = ()
) -> Task:
    with building_graphs():
        model = translate(held, problem, domain_from)
        if rules is not None:
            source = _rules_source(rules)
            model = with_rules(model, source.text, source.path)
        task = Task(model)
        _ = task.derivation.program  # Faulty rules are refused now, and not at their first use.
        return task


def _rules_source(rules: PathLike) -> Source:
    if not isinstance(rules, str | os.PathLike):
        raise InputError(f"rules must be the path of an ASP file, or its text, not {type(rules).__name__}.")
    return Source("<rules>", rules) if isinstance(rules, str) and is_program(rules) else read(rules)


def is_program(text: str) -> bool:
    """Whether this is meant as ASP, rather than as a path. Every rule ends in a full stop, as no path does."""
    return not os.path.isfile(text) and bool(re.search(r":-|\n|\.\s*(%|$)|\)\s*$|^$", text.strip(" \t")))
