"""RDDL blocks to a model."""

from collections.abc import Sequence

from relrl.model.declarations import Formula, Model
from relrl.parsing import rddl_instance
from relrl.parsing.faults import Faults
from relrl.parsing.rddl_declarations import declare, enum_names
from relrl.parsing.rddl_dynamics import Dynamics
from relrl.parsing.rddl_expressions import RddlChecker
from relrl.parsing.selection import Blocks, name_of
from relrl.parsing.tree import Node


def translate(nodes: Sequence[Node], problem: str | None) -> Model:
    blocks = Blocks(nodes)
    instance = blocks.problem("instance", problem)
    domain = blocks.domain(instance)
    problem_blocks = [*_non_fluents(blocks, instance, domain), instance]
    faults = Faults()
    vocabulary = declare(domain, problem_blocks, faults)
    with faults.stage():
        facts = rddl_instance.facts(problem_blocks, vocabulary, faults)
        dynamics = Dynamics(RddlChecker(vocabulary, faults))
        for cpf in domain.entries("cpfs"):
            with faults.recovering():
                dynamics.define(cpf)
        cpfs = dynamics.ordered_cpfs()
        preconditions, invariants = _constraints(domain, dynamics)
        endings = [*domain.entries("terminations"), *instance.entries("terminate_when")]
        model = Model(
            domain=name_of(domain),
            problem=name_of(instance),
            types=vocabulary.objects_by_type(),
            fluents=vocabulary.fluents.meanings | dynamics.generated,
            facts=facts,
            enums=enum_names(domain),
            cpfs=cpfs,
            preconditions=preconditions,
            invariants=invariants,
            terminations=tuple(dynamics.state_condition(node, "a termination condition") for node in endings),
            reward=dynamics.reward(_reward(domain)),
            concurrency=rddl_instance.count(instance, "concurrency"),
            horizon=rddl_instance.count(instance, "horizon", 1),
            discount=rddl_instance.discount(instance),
            supertypes=vocabulary.supertypes,
        )
    return model


def _non_fluents(blocks: Blocks, instance: Node, domain: Node) -> list[Node]:
    """The non-fluents block that the instance names, or else one that can be meant for no other instance."""
    chosen = blocks.of("non_fluents")
    if reference := instance.setting("non_fluents_name"):
        chosen = [blocks.referred("non_fluents", reference)]
    elif len(chosen) == len(blocks.of("instance")) == 1:
        instance.children[0].warn(f"this instance lacks 'non-fluents = {name_of(chosen[0])};', which is assumed.")
    else:
        return []
    blocks.check_domain_name(chosen[0], domain)
    return chosen


def _reward(domain: Node) -> Node:
    reward = domain.setting("reward")
    if reward is None:
        raise domain.children[0].error("this domain has no reward. Add one, as in 'reward = 0;'.")
    return reward


def _constraints(domain: Node, dynamics: Dynamics) -> tuple[tuple[Formula, ...], tuple[Formula, ...]]:
    """The preconditions and the invariants. A state-action constraint is whichever of the two suits it."""
    preconditions = [dynamics.action_condition(node, "a precondition")[0] for node in domain.entries("preconditions")]
    invariants = [dynamics.state_condition(node, "a state invariant") for node in domain.entries("invariants")]
    for node in domain.entries("constraints"):
        formula, reads_action = dynamics.action_condition(node, "a constraint")
        (preconditions if reads_action else invariants).append(formula)
    return tuple(preconditions), tuple(invariants)
