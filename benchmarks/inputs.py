"""Problems of any size for the two domains in domains/. No setting of relrl was chosen on them."""

import math
import random
from pathlib import Path

DOMAINS = Path(__file__).with_name("domains")


def lanes(count, chance):
    """Pairs of neighbours on a square grid, both ways round. Some are left out, but each place can be reached."""
    side, pairs = math.ceil(math.sqrt(count)), []
    for place in range(1, count):
        earlier = [place - 1] * (place % side > 0) + [place - side] * (place >= side)
        chance.shuffle(earlier)
        pairs += [(place, other) for other in earlier[: 1 + (chance.random() < 0.7)]]
    return pairs + [pair[::-1] for pair in pairs]


def orchard(trees, chance):
    facts = [f"BESIDE(t{one}, t{other});" for one, other in lanes(trees, chance)]
    facts += [f"WELL(t{tree});" for tree in range(0, trees, 7)]
    facts += [f"YIELD(t{tree}) = {chance.choice([0.5, 1.5, 2.0])};" for tree in range(trees)]
    pests = [f"infested(t{tree});" for tree in chance.sample(range(trees), 1 + trees // 6)]
    return f"""non-fluents layout {{
        domain = orchard;
        objects {{ tree : {{{", ".join(f"t{tree}" for tree in range(trees))}}}; }};
        non-fluents {{ {" ".join(facts)} }};
    }}
    instance trees-{trees} {{
        domain = orchard; non-fluents = layout;
        init-state {{ sprayer-at(t0); {" ".join(pests)} }};
        max-nondef-actions = 1; horizon = 40; discount = 1.0;
    }}"""


def courier(towns, chance):
    parcels = ["p1", "p2", "p3"]
    facts = [f"(road t{one} t{other})" for one, other in lanes(towns, chance)]
    facts += [f"(garage t{town})" for town in range(0, towns, 7)]
    facts += [
        f"({name} {parcel} t{chance.randrange(towns)})" for parcel in parcels for name in ("waiting", "bound-for")
    ]
    return f"""(define (problem towns-{towns}) (:domain courier)
        (:objects {" ".join(f"t{town}" for town in range(towns))} - town {" ".join(parcels)} - parcel)
        (:init (van-at t0) {" ".join(facts)})
        (:goal (and {" ".join(f"(delivered {parcel})" for parcel in parcels)}))
        (:goal-reward 100) (:metric maximize (reward)))"""


PROBLEMS = {"orchard.rddl": orchard, "courier.pddl": courier}


def written(domain, size, folder, seed=0):
    """The paths of a domain and of a new problem with so many places."""
    problem = Path(folder, f"{size}-{domain}")
    problem.write_text(PROBLEMS[domain](size, random.Random(seed)), encoding="utf-8")
    return [str(DOMAINS / domain), str(problem)]
