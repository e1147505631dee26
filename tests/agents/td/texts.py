"""Small RDDL tasks for the learners' tests."""

import relrl


def rddl(
    variables, cpfs, reward, *, types="", objects="", facts="", start="", extra="", actions=1, horizon=10, rules=None
):
    def block(name, body):
        return f"{name} {{ {body} }};" if body else ""

    return relrl.loads(
        f"""
        domain toy {{
            {block("types", types)} {block("pvariables", variables)} {block("cpfs", cpfs)} reward = {reward}; {extra}
        }}
        non-fluents facts {{ domain = toy; {block("objects", objects)} {block("non-fluents", facts)} }}
        instance problem {{
            domain = toy; non-fluents = facts; {block("init-state", start)}
            max-nondef-actions = {actions}; horizon = {horizon}; discount = 1.0;
        }}""",
        rules=rules,
    )


def declared(kind, *names):
    return " ".join(f"{name} : {{ {kind}-fluent, bool, default = false }};" for name in names)


def corridor(horizon=10):
    """`go` leads from {} to {a} for 10, and on to the end, {a, b}, for 20."""
    return rddl(
        declared("state", "a", "b") + declared("action", "go"),
        "a' = a | go; b' = a ^ go;",
        "go * (10 + 10 * a)",
        extra="termination { b; }; action-preconditions { go; };",
        horizon=horizon,
    )


def lamps(count, actions, extra=""):
    """Every other lamp pays while it is on, and the rest cost. A lamp is on only after a step that presses it."""
    names = [f"l{n}" for n in range(count)]
    return rddl(
        declared("non", "GOOD(lamp)") + declared("state", "on(lamp)") + declared("action", "press(lamp)"),
        "on'(?l) = press(?l);",
        "sum_{?l : lamp} [press(?l) * (2 * GOOD(?l) - 1)]",
        types="lamp : object;",
        objects=f"lamp : {{{', '.join(names)}}};",
        facts=" ".join(f"GOOD({name});" for name in names[::2]),
        extra=extra,
        actions=actions,
        horizon=3,
    )


def weights(agent):
    return {str(feature): weight for feature, weight in agent.lattice.nodes(data="weight")}
