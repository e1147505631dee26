"""Agents as a user would write them."""

import signal

import numpy as np

import relrl
from relrl.simulation.episodes import REACHED_GOAL


class Tabular(relrl.Agent):
    def __init__(self, alpha=0.2):
        self.alpha, self.table = alpha, {}

    def default_epsilon(self):
        return 1.0

    def q_values(self, task, state):
        return {action: self.table.get(f"{state} {action}", 0.0) for action in task.applicable(state)}

    def observe(self, task, state, action, reward, next_state):
        target = reward + 0.9 * max(self.q_values(task, next_state).values(), default=0)
        old = self.table.get(key := f"{state} {action}", 0.0)
        self.table[key] = old + self.alpha * (target - old)

    def snapshot(self):
        return {"alpha": self.alpha, "keys": list(self.table), "values": np.array(list(self.table.values()))}

    @classmethod
    def restored(cls, snapshot):
        agent = cls(snapshot["alpha"])
        agent.table = dict(zip(snapshot["keys"], snapshot["values"].tolist(), strict=True))
        return agent


class Batches(relrl.BatchAgent):
    def __init__(self, interrupt_in=None):
        self.interrupt_in, self.calls = interrupt_in, []

    def prepare(self, tasks):
        self.calls.append("prepare")

    def learn_batch(self, tasks, horizon, seed, number, progress, most):
        if number == self.interrupt_in:
            signal.raise_signal(signal.SIGINT)
        self.calls.append((seed, number, progress, most))
        return np.full(count := min(4, most), float(number)), np.ones(count, int), np.full(count, REACHED_GOAL)

    def finish(self, tasks):
        self.calls.append("finish")
