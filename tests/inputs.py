"""Where test inputs are, and small tasks built from a few lines."""

from pathlib import Path

import pytest
import rddlrepository

import relrl

CASES = Path(__file__).parent / "cases"
ARCHIVE = Path(rddlrepository.__file__).parent / "archive"
SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the corpora in ../shared are absent")
ORIGINALS = {
    "academic-advising-2014": "IPPC2014/AcademicAdvising",
    "elevators-2011": "IPPC2011/Elevators",
    "game-of-life-2011": "IPPC2011/GameOfLife",
    "sysadmin-2011": "IPPC2011/SysAdmin",
    "tamarisk-2014": "IPPC2014/Tamarisk",
    "traffic-2011": "IPPC2011/Traffic",
    "wildfire-2014": "IPPC2014/Wildfire",
}
"""The domains as first published, with the folders of their copies in rddlrepository."""


def archived(instance):
    """The task of an instance in rddlrepository, such as `competitions/IPPC2011/SysAdmin/MDP/instance1`."""
    path = ARCHIVE / f"{instance}.rddl"
    return relrl.load(path.parent / "domain.rddl", path)


def rddl_text(pvariables, cpfs, reward="0", extra="", facts="", start="", objects="a, b, c", most=1, horizon=5):
    return f"""domain test {{
        types {{ thing : object; shade : {{@light, @mid, @dark}}; }};
        pvariables {{ {pvariables} }};
        cpfs {{ {cpfs} }};
        reward = {reward};
        {extra}
    }}
    instance small {{
        domain = test; objects {{ thing : {{{objects}}}; }}; non-fluents {{ {facts} }}; init-state {{ {start} }};
        max-nondef-actions = {most}; horizon = {horizon}; discount = 1.0;
    }}"""


def rddl(*parts, **named):
    return relrl.loads(rddl_text(*parts, **named))


def declare(kind, value_range, default, *names):
    return " ".join(f"{name} : {{ {kind}, {value_range}, default = {default} }};" for name in names)


def flags(*names):
    return declare("state-fluent", "bool", "false", *names)


def buttons(*names):
    return declare("action-fluent", "bool", "false", *names)


COURIER = """(define (domain courier)
  (:requirements :typing :probabilistic-effects :conditional-effects :rewards :negative-preconditions)
  (:types town)
  (:predicates (at ?t - town) (road ?from ?to - town) (flooded ?t - town) (parcel) (muddy))
  (:action Drive
    :parameters (?from ?to - town)
    :precondition (and (at ?from) (road ?from ?to))
    :effect (and (decrease (reward) 1)
                 (when (flooded ?to) (muddy))
                 (probabilistic 0.7 (and (at ?to) (not (at ?from))) 0.2 (not (parcel)) 0 (muddy)))))
(define (problem round) (:domain courier)
  (:objects Ayr Bude Cork Deal - town)
  (:init (at Ayr) (parcel) (road Ayr Bude) (road Bude Cork) (road Deal Ayr) (flooded Cork))
  (:goal (and (at Cork) (parcel))) (:goal-reward 10))"""
COURIER_PROBLEM = COURIER[COURIER.index("(define (problem") :]
COURIER_DOMAIN = COURIER.removesuffix(COURIER_PROBLEM)
