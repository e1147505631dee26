"""The exact successors of a lifted model, by the most obvious method. It shares no code with grounding."""

import itertools
import math
import operator
from collections import Counter

from relrl.model import effects, expressions
from relrl.model.declarations import Kind

FUNCTIONS = {
    **{"+": lambda *xs: sum(xs), "*": lambda *xs: math.prod(xs), "/": operator.truediv, "neg": operator.neg},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"and": lambda *xs: all(xs), "or": lambda *xs: any(xs), "not": operator.not_, "abs": abs, "exp": math.exp},
    **{"min": lambda *xs: min(xs), "max": lambda *xs: max(xs), "mod": operator.mod, "div": operator.floordiv},
}


class Run:
    """One pass over a step, whose draws follow a script and then take their first branch."""

    def __init__(self, model, state, action, script):
        self.model, self.script, self.arities, self.probability, self.reward = model, script, [], 1.0, 0.0
        self.now = {(atom.name, atom.arguments): value for atom, value in [*state.items(), *action.settings]}
        self.next, self.added = {}, set()

    def choose(self, weights):
        possible = [n for n, weight in enumerate(weights) if weight > 0]
        branch = possible[self.script[len(self.arities)] if len(self.arities) < len(self.script) else 0]
        self.arities.append(len(possible))
        self.probability *= weights[branch] / sum(weights)
        return branch

    def bindings(self, parameters, scope):
        for objects in itertools.product(*(self.model.types[x.type] for x in parameters)):
            yield scope | dict(zip((x.name for x in parameters), objects, strict=True))

    def key(self, atom, scope):
        return atom.fluent, tuple(self.value(x, scope) for x in atom.arguments)

    def fits(self, name, objects):
        return all(x in self.model.types[of] for x, of in zip(objects, self.model.fluents[name].types, strict=True))

    def value(self, node, scope):
        match node:
            case expressions.Constant(value):
                return value
            case expressions.Variable(name):
                return scope[name]
            case expressions.Atom(name, _, primed):
                key = self.key(node, scope)
                if self.model.fluents[name].kind is Kind.STATE:
                    return (self.next if primed else self.now).get(key, False)
                return self.now.get(key, self.model.value(*key))
            case expressions.Operation(name, operands):
                return FUNCTIONS[name](*(self.value(x, scope) for x in operands))
            case expressions.Conditional(condition, then, otherwise):
                return self.value(then if self.value(condition, scope) else otherwise, scope)
            case expressions.Switch(subject, objects, branches):
                return self.value(branches[objects.index(self.value(subject, scope))], scope)
            case expressions.Aggregation(name, parameters, body):
                return FUNCTIONS[name](*(self.value(body, inner) for inner in self.bindings(parameters, scope)))
            case expressions.Draw("Bernoulli", (chance,)):
                probability = self.value(chance, scope)
                return self.choose([probability, 1 - probability]) == 0
            case expressions.Pick(objects, weights):
                return objects[self.choose([self.value(x, scope) for x in weights])]
        raise NotImplementedError(node)

    def apply(self, effect, scope):
        match effect:
            case effects.Assign(target) | effects.Increase(target) if not self.fits(*self.key(target, scope)):
                pass
            case effects.Assign(target, value):
                self.next[key := self.key(target, scope)] = self.value(value, scope)
                self.added |= {key} if self.next[key] is True else set()
            case effects.Increase(target, amount):
                self.next[self.key(target, scope)] += self.value(amount, scope)
            case effects.Reward(amount):
                self.reward += self.value(amount, scope)
            case effects.Together(parts):
                for part in parts:
                    self.apply(part, scope)
            case effects.When(condition, inner) if self.value(condition, scope):
                self.apply(inner, scope)
            case effects.ForEach(parameters, inner):
                for binding in self.bindings(parameters, scope):
                    self.apply(inner, binding)
            case effects.OneOf(probabilities, branches):
                self.apply(branches[self.choose(probabilities)], scope)

    def step(self, state, action):
        model = self.model
        self.next = {(atom.name, atom.arguments): value for atom, value in state.items()}
        for name, cpf in model.cpfs.items():
            for binding in self.bindings(cpf.parameters, {}):
                values = self.next if model.fluents[name].kind is Kind.STATE else self.now
                values[name, tuple(binding.values())] = self.value(cpf.expression, binding)
        self.reward += self.value(model.reward.expression, {}) if model.reward else 0
        if model.schemas:
            schema = model.schemas[action.name]
            self.apply(schema.effect, dict(zip((x.name for x in schema.parameters), action.arguments, strict=True)))
        self.now = self.next | dict.fromkeys(self.added, True)
        self.reward += model.goal_reward if model.goal and self.value(model.goal.expression, {}) else 0
        return outcome_key(self.now.items(), self.reward)


def outcome_key(items, reward):
    values = {tuple(atom): x if isinstance(x, str) else round(x, 7) for atom, x in items}
    return frozenset((atom, x) for atom, x in values.items() if x != 0), round(reward, 7)


def successors(model, state, action):
    """The probability of each `outcome_key`."""
    found, script = Counter(), []
    while True:
        run = Run(model, state, action, script)
        key = run.step(state, action)
        found[key] += run.probability
        script += [0] * (len(run.arities) - len(script))
        while script and script[-1] + 1 == run.arities[len(script) - 1]:
            script.pop()
        if not script:
            return found
        script[-1] += 1


def is_legal(model, state, action):
    run = Run(model, state, action, [])
    if model.schemas:
        schema = model.schemas[action.name]
        binding = dict(zip((x.name for x in schema.parameters), action.arguments, strict=True))
        return run.value(schema.precondition.expression, binding)
    within_limit = model.concurrency is None or len(action.settings) <= model.concurrency
    return within_limit and all(run.value(formula.expression, {}) for formula in model.preconditions)
