"""The program format that the assembler writes and the kernel runs.

A program works on a frame of 64-bit words. A word holds 64 booleans or one number; objects are numbered. Below,
`a`, `b` and `c` stand for the words at those addresses, and a word *matches* if `word & mask == want`.
"""

from typing import NamedTuple

import numpy as np

# The frame's header. The state follows it.
RANDOM = 0  # the generator's state
EPOCH = 1  # new for each run and each pass of a loop, so that a remembered value knows when it is stale
REWARD = 2
ENDING = 3  # 1 if the next state is a goal or terminal
RESULT = 4  # the value of a condition
CAUTION = 5  # the chance that a random action leaves a real-valued fluent at its default
SCRIPTED = 6  # 1 while draws follow the trail instead of the generator
PROBABILITY = 7  # of the branches on the trail
DEPTH = 8  # choice points passed in this run
PREFIX = 9  # choice points that the trail dictates
FAULT = 10  # the number of the first fault met, or 0
CULPRIT = 11  # the value that caused it
CANDIDATES = 12  # how many actions the current state offers
ACTION = 13  # the route of the action in hand
CLOCK = 14  # the latest epoch
CENSUS = 15  # the row of the census that holds the state in hand
COIN = 16  # two words: the weights of a coin, for the trail
STATE = 18

# Faults that belong to no cpf.
BAD_REWARD, ENDLESS_OUTCOMES, TOO_MANY_OUTCOMES, NO_LEGAL_SAMPLE, ILLEGAL_ACTION = range(1, 6)
FIRST_TASK_FAULT = 6

# Routes that every program has. Action number n has route FIRST_ACTION + n.
START, ARRIVE, FRESH_ACTION, GUARDS, CHECK_SAMPLE, CHECK_ACTION, FIRST_ACTION = range(7)

(
    CHANCE,  # set bit `mask` of a by tables[c + index of the b rows that follow] in LOTS; `want` on is that probability
    DECIDE,  # take the bits `mask` of a from the word at tables[c + index of the b rows that follow]
    LOOKUP,  # a = tables[c + index of the b rows that follow]
    BITS_ROW,  # adds to an index b * the bits `mask` of a, pushed together
    COUNT_ROW,  # adds b * popcount((a ^ want) & mask)
    OBJECT_ROW,  # adds b * (a - want)
    JUMP_IF_MATCH,  # to c, testing a
    JUMP_UNLESS_MATCH,
    JUMP_IF_LESS,  # to c, comparing a with b
    JUMP_UNLESS_LESS,
    JUMP_IF_EQUAL,
    JUMP_UNLESS_EQUAL,
    JUMP,  # to c
    REPEAT,  # a += 1 in a new epoch, and go to c if a < b
    GAUSS,  # a = a point of the normal ziggurat, in layer b; go to c if it is a sample, or else let SAMPLE decide
    SKIP,  # a - b instructions, of the c jumps that follow
    CALL,  # c, unless a was computed in this epoch; a + 1 holds that epoch and a + 2 the return address
    RETURN,
    MOVE,  # a = b
    LOAD,  # a = the word c places on from address b
    LOAD_BIT,  # a = the bit c places on from bit address `mask`
    SAVE,  # the word c places on from address a = b
    SAVE_BIT,  # the bit c places on from bit address `mask` = b
    MULTIPLY_ADD,  # a = b * c + the word at `mask`
    MULTIPLY,  # a = b * c
    DIVIDE,  # a = b / c
    MINIMUM,
    MAXIMUM,
    LESS,  # a = (b < c) ^ want
    EQUAL,
    SELECT,  # a = c if b, else the word at `mask`
    ADD_COUNT,  # a += c * popcount((b ^ want) & mask)
    ADD_MATCH,  # a += c if b matches
    FUNCTION,  # a = FUNCTIONS[mask](b, c)
    FLIP,  # a = 1 with probability b
    PICK,  # a = an index into the c weights from address b, which sum to the word at `mask`
    UNIT,  # a = a sample from (0, 1)
    SAMPLE,  # a = a sample of SAMPLERS[mask](b, c)
    PUT,  # set bit `mask` of a to b
    CHANGE,  # delete `mask` from a, and add `want`; b collects this step's adds, which outrank deletes
    FAIL,  # fault a, caused by b
) = range(41)

# `simulation.functions` and `simulation.randomness` number their cases in these orders.
FUNCTIONS = (
    *("pow", "exp", "sqrt", "sin", "cos", "floor", "ceil", "round", "sgn", "div", "mod"),
    *("ln", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "hypot", "lngamma", "gamma"),
)
SAMPLERS = ("gauss", "gamma", "poisson", "binomial", "branch")
CELL_WORDS = 3
"""The words that a CALL names: the value, its epoch and the return address."""
LOTS = 1 << 53
"""A coin comes up if a random number below this is less than its probability times this."""
MOST_BRANCHES = 1 << 16
"""The sampler `branch` is an even choice among `b % MOST_BRANCHES`. It notes the rest of b, and c, on the trail."""

# Addresses are unsigned, which spares the kernel a test for negative indices.
INSTRUCTION = np.dtype([("op", "u4"), ("a", "u4"), ("b", "u4"), ("c", "u4"), ("mask", "i8"), ("want", "i8")])
TEST = np.dtype([("word", "u4"), ("skip", "u4"), ("action", "i4"), ("route", "i4"), ("mask", "i8"), ("want", "i8")])
EDGE = np.dtype([("node", "u4"), ("child", "u4"), ("onwards", "u4"), ("guard", "u4"), ("route", "i4")])
HOP = np.dtype([("onwards", "u4"), ("guard", "u4"), ("route", "u4"), ("word", "u4"), ("mask", "i8"), ("want", "i8")])


class Code(NamedTuple):
    """Route r runs the instruction ranges `spans[routes[r] : routes[r + 1]]`; routes share their spans' code."""

    instructions: np.ndarray
    tables: np.ndarray
    routes: np.ndarray
    spans: np.ndarray
    constants: np.ndarray
    """The addresses of the words that never change."""


class Gate(NamedTuple):
    """Finds the listed actions that a state allows.

    A test that fails jumps to its `skip`. One that passes offers its `action`, if it has one and its `route`, if
    any, agrees. The tests from `starts[n + 1]` run only if state bit n is set, and those from `starts[0]` always.
    They may also test the bits at the addresses `guards`, which the route GUARDS sets.
    """

    unconditional: np.ndarray
    watched: np.ndarray
    starts: np.ndarray
    tests: np.ndarray
    guards: np.ndarray


class Hops(NamedTuple):
    """A diagram's paths for random play, from hop `first` to hop 0: see `hops.py`. The runs lie between the `blanks`.

    An open hop sets the bits `mask` of a `word` to `want`, or has a `route`. If a path is all there is to an action,
    `words` are the addresses of the action's words, and otherwise there are none.
    """

    table: np.ndarray
    blanks: np.ndarray
    first: int
    words: np.ndarray


class Diagram(NamedTuple):
    """Joint actions that are too many to list, as the paths from node 1 to node 0.

    Edges are sorted by their node, which comes before its children; `onwards` is the child's first edge. An edge is
    open while the bit at address `guard` is set, and its `route`, if any, sets an action fluent. The guards fill the
    words from `first_guard` to `last_guard`. A task whose actions are listed has no nodes.
    """

    edges: np.ndarray
    nodes: int
    first_guard: int
    last_guard: int
    hops: Hops


class Program(NamedTuple):
    """`frame` is the frame to start from, with the constants and the initial state; a state has `width` words.

    From the address `scratch` on, a word that is no constant and that no CALL names serves only one statement.
    """

    code: Code
    gate: Gate
    diagram: Diagram
    frame: np.ndarray
    width: int
    action_count: int
    scratch: int
