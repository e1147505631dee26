import numpy as np
import pytest

import relrl
from relrl.agents.policy import loop
from relrl.agents.policy.network import Network
from relrl.agents.policy.weights import stacked
from relrl.concepts import operations
from relrl.concepts.catalogue import Catalogue
from relrl.concepts.language import WORLD
from relrl.concepts.selection import lexicon_of
from relrl.concepts.symbols import language_of
from relrl.concepts.wiring import Wiring, new_circuit
from tests.inputs import archived, buttons, declare, flags, rddl

THING = ("thing",)


def chain(start="lit(a); lit(c);", reward="0"):
    """a → b → c → d, and a → c. A press lights what follows a lit thing."""
    return rddl(
        declare("non-fluent", "bool", "false", "LEADS(thing, thing)", "HOME(thing)")
        + declare("non-fluent", "real", "0.0", "SIZE(thing)")
        + flags("lit(thing)", "dry(thing)")
        + buttons("press"),
        "lit'(?x) = if (press) then exists_{?y : thing} [LEADS(?y, ?x) ^ lit(?y)] else lit(?x) ^ Bernoulli(0.75);"
        "dry'(?x) = dry(?x) ^ ~press;",
        reward,
        facts="LEADS(a, b); LEADS(b, c); LEADS(c, d); LEADS(a, c); HOME(d); SIZE(a) = 4; SIZE(b) = 1;",
        start=start,
        objects="a, b, c, d",
        horizon=10,
    )


def concept_values(task, sort, name, steps_left=10):
    lexicon, engine = lexicon_of([task]), task.engine(useful_only=True)
    network = Network(task, lexicon)
    actor = network.new_actor()
    engine.visit(task.words(task.initial_state))
    loop.decide(engine.world, actor, stacked([network.directory.fresh(np.random.default_rng(0))]), steps_left)
    wiring = Wiring()
    concept = Catalogue(lexicon.language, network.graph, wiring, lexicon.scales, True).concepts(sort)[name]
    block = concept.block()
    circuit = new_circuit(wiring.tables(), wiring.rows, actor.probe.values, network.graph.probe.time_left)
    operations.run(circuit, 0, len(circuit.operations), circuit.rows)
    return circuit.rows[block.row : block.row + block.nodes, concept.lane].tolist()


@pytest.mark.parametrize(
    ("sort", "name", "expected"),
    [
        (THING, "lit", [1, 0, 1, 0]),
        (THING, "next lit", [0.75, 0, 0.75, 0]),
        (THING, "SIZE", [1, 0.25, 0, 0]),
        (THING, "some LEADS: lit", [1, 1, 0, 0]),
        (THING, "all LEADS: lit", [0, 1, 0, 1]),
        (THING, "share LEADS: lit", [0.5, 1, 0, 0]),
        (THING, "count LEADS: true", [4 / 5, 2 / 4, 2 / 4, 0]),
        (THING, "some LEADS⁻¹: lit", [0, 1, 1, 1]),
        (THING, "nearest HOME along LEADS", [-2 / 3, -2 / 3, -1 / 2, 0]),
        (THING, "in time for HOME along LEADS", [0.8, 0.8, 0.9, 1]),
        (WORLD, "count (thing): lit", [4 / 5]),
        (WORLD, "all (thing): lit", [0]),
        (WORLD, "time left beyond 4", [0.6]),
    ],
)
def test_concepts_have_their_hand_worked_values(sort, name, expected):
    assert concept_values(chain(), sort, name) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("start", "steps"),
    [("dry(a); dry(c);", [2, None, 1, 0]), ("dry(b); dry(c);", [None, 2, 1, 0]), ("dry(a); dry(b);", [None] * 3 + [0])],
)
def test_a_detour_leads_to_the_goal_through_nodes_with_a_property(start, steps):
    task = chain(f"lit(a); {start}", reward="sum_{?x : thing} [HOME(?x) ^ lit(?x)]")
    spared = concept_values(task, THING, "in time for goal lit along LEADS through dry")
    assert spared == pytest.approx([-1 if count is None else 1 - count / 10 for count in steps])


def test_cells_that_are_pairs_of_objects_become_nodes():
    navigation = language_of([archived("competitions/IPPC2011/Navigation/MDP/instance1")])
    assert navigation.sorts == [WORLD, ("xpos", "ypos")]
    assert "MIN-XPOS" in map(str, navigation.properties(("xpos", "ypos")))


def test_a_relation_between_rows_leads_to_the_cell_in_the_same_column():
    task = archived("competitions/IPPC2011/CrossingTraffic/MDP/instance1")
    graph = Network(task, lexicon_of([task])).graph
    cells = list(graph.nodes["xpos", "ypos"])
    (north,) = (edges for relation, edges in graph.edges.items() if relation.name == "NORTH")
    assert {(cells[start], cells[end]) for start, end in zip(north.starts, north.ends, strict=True)} == {
        ((x, low), (x, high)) for x in ("x1", "x2", "x3") for low, high in (("y1", "y2"), ("y2", "y3"))
    }


def test_concepts_that_repeat_another_are_dropped():
    names = lexicon_of([relrl.load("tireworld-3")]).concepts["location",]
    assert "spare-in" in names
    assert "next spare-in" not in names
