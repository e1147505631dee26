"""Several problems of one domain, as commands and experiment files name them."""

from __future__ import annotations

from collections.abc import Sequence

from relrl.errors import InputError, suggestion
from relrl.grounding.headroom import building_graphs
from relrl.outputs import PathLike
from relrl.parsing import Document
from relrl.reasoning.loading import documents, is_name, task_of
from relrl.simulation.task import Task


class ProblemSet:
    """The problems in some files, or those of some tasks' names. Each file is read and parsed once."""

    def __init__(self, paths: Sequence[str], seed: int = 0, rules: PathLike | None = None) -> None:
        self._seed, self._rules = seed, rules
        self._are_names = len(paths) > 1 and all(map(is_name, paths))
        self._groups = [documents([x], seed) for x in paths] if self._are_names else [documents(paths, seed)]
        """The documents that belong together: those of each name, or else all the files."""

    def tasks(self, problems: Sequence[str] = (), domain_from: Sequence[Document] = ()) -> list[Task]:
        """A task for each problem, or for those of these names."""
        with building_graphs():
            found = [(group, x, name) for group in self._groups for x in group for name in x.problem_names]
            if not found:
                task_of(self._groups[0], None, None, domain_from)  # It says what is missing.
        known = {name.lower() for *_, name in found}
        for problem in (problem for problem in problems if problem.lower() not in known):
            raise InputError(f"no problem is named '{problem}'.{suggestion(problem, (name for *_, name in found))}")
        wanted = {problem.lower() for problem in problems} or known
        return [
            task_of([x for x in group if x is own or not x.problem_names], name, self._rules, domain_from or group)
            for group, own, name in found
            if name.lower() in wanted
        ]

    def related(self, test: str) -> list[Task]:
        """The tasks of a name, of a file that need not hold the domain, or of a problem in this set's files."""
        first = self._groups[0]
        with building_graphs():
            is_own = not self._are_names and is_name(test) and any(test in x.problem_names for x in first)
        return self.tasks([test]) if is_own else ProblemSet([test], self._seed, self._rules).tasks(domain_from=first)
