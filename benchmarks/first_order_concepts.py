"""What `FirstOrderAgent(concepts=True)` gains and costs. Prints a Markdown table.

    python benchmarks/first_order_concepts.py

Each agent trains on the small task with its defaults, and then plays it and the large one greedily.
"""

import time

import numpy as np

import relrl

SEEDS = range(20)
PAIRS = [("advising-3", "advising-5"), ("tireworld-3", "tireworld-6")]


def measured(small, large, concepts, seed):
    """The two returns, and the microseconds of a learning step."""
    agent = relrl.FirstOrderAgent(concepts=concepts)
    agent.act(small, small.initial_state)
    start = time.process_time()
    steps = relrl.train(agent, small, seed=seed).steps.sum()
    cost = (time.process_time() - start) / steps * 1e6
    return *(relrl.evaluate(agent, task, 100, seed=seed).mean for task in (small, large)), cost


def main():
    print("| Trained on | `concepts` | Return | On the large task | µs a step |\n|---|---|--:|--:|--:|")
    for names in PAIRS:
        small, large = map(relrl.load, names)
        for concepts in (False, True):
            *returns, costs = np.array([measured(small, large, concepts, seed) for seed in SEEDS]).T
            cells = [f"{x.mean():.0f} ± {x.std(ddof=1) / np.sqrt(len(x)):.0f}" for x in returns]
            print(f"| {names[0]} | `{concepts}` | {' | '.join(cells)} | {np.median(costs):.1f} |")


if __name__ == "__main__":
    main()
