"""Trains an outside Gymnasium learner on a relrl task, and compares it with relrl's own. It needs sb3-contrib."""

import argparse

import numpy as np
from sb3_contrib import MaskablePPO

import relrl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="*", default=["tireworld-3"], help="a task's files, or its name")
    parser.add_argument("--steps", type=int, default=30_000, help="steps of training")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    task = relrl.load(*options.task)
    env = relrl.Env(task)
    model = MaskablePPO("MlpPolicy", env, n_steps=512, seed=options.seed, device="cpu").learn(options.steps)

    def ppo(state: relrl.State) -> relrl.Action:
        observation, info = env.reset(options={"state": state})
        choice, _ = model.predict(observation, action_masks=info["action_mask"], deterministic=True)
        return env.decode(np.asarray(choice).item())

    own = relrl.FirstOrderAgent()
    relrl.train(own, task, episodes=max(1, options.steps // task.episode_length()), seed=options.seed)
    for name, policy in {"MaskablePPO": ppo, "FirstOrderAgent": own, "random": "random"}.items():
        print(f"{name:16} {relrl.evaluate(policy, task, episodes=100, seed=options.seed)}")


if __name__ == "__main__":
    main()
