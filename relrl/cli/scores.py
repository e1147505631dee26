"""Policies evaluated side by side with the baselines."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import relrl
from relrl.tables import text_table
from relrl.wording import counted


def scores(policies: Mapping[str, Any], task: relrl.Task, episodes: int, **options: Any) -> dict[str, Any]:
    """The no-op is None where the task does not always allow it."""
    found: dict[str, Any] = {}
    for name, policy in {**policies, "random": "random", "noop": "noop"}.items():
        try:
            result = relrl.evaluate(policy, task, episodes, **options)
            found[name] = {"mean": result.mean, "sem": result.sem, "goal_rate": result.goal_rate}
            found[name] |= {"steps": float(result.steps.mean()), "truncated": result.truncated}
        except relrl.PreconditionError:
            if name != "noop":
                raise
            found[name] = None
    return found


def score_table(name: str, task: relrl.Task, episodes: int, found: Mapping[str, Any]) -> str:
    from relrl.experiments.results import estimate

    rows = [
        [policy, estimate(x["mean"], x["sem"]), f"{x['steps']:.1f}", f"{x['goal_rate']:.0%}"]
        for policy, x in found.items()
        if x
    ]
    can_end = task.model.endings
    heading = ["policy", "return", "steps", "goal"] if can_end else ["policy", "return"]
    table = text_table([heading, *(row[: len(heading)] for row in rows)], "  ")
    return f"On {name}, over {counted(episodes, 'episode')}:\n{table}"
