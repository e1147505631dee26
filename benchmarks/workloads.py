"""What the timings through Python and those through the command line have in common."""

AGENTS = ["first-order", "ground", "mixed", "rmax", "mbie", "beb", "go", "lifted-rmax", "policy"]
KEPT_AGENTS = ["first-order", "rmax", "policy"]
"""One of each family, for acting, saving and loading."""
EPISODES, SECONDS = 1_500, 2
"""Training ends with whichever comes first."""
QUERIES = {
    "orchard.rddl": "answer(U) :- infested(T), beside(T, U), not infested(U).",
    "courier.pddl": "answer(T) :- van_at(T). answer(U) :- answer(T), road(T, U), not garage(U).",
}
