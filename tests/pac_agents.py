"""One of each kind of model-based agent, and small mazes for them."""

import relrl

WALL = ["wall"]
AGENTS = {
    "rmax": lambda: relrl.RmaxAgent(None, hidden=WALL),
    "ao": lambda: relrl.RmaxAgent(hidden=WALL),
    "fsa": lambda: relrl.RmaxAgent("fsa", hidden=WALL),
    "interval": lambda: relrl.RmaxAgent(hidden=WALL, bounds=(0, 0.8)),
    "mbie": lambda: relrl.MbieAgent(hidden=WALL, rho=0.8),
    "beb": lambda: relrl.BebAgent("fsa", hidden=WALL),
    "go": lambda: relrl.GoAgent(hidden=WALL),
    "lifted": lambda: relrl.LiftedRmaxAgent(WALL),
}


def maze(seed=0, size=5, ahead=0.8):
    text = "".join(relrl.bundled.maze(size=size, seed=seed))
    return relrl.loads(text.replace("0.8 (when", f"{ahead} (when").replace("0.1 (when", f"{(1 - ahead) / 2:.2f} (when"))
