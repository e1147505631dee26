"""The first-order paper's learner, slow and literal: sets of texts, and one call of clingo for each state."""

import itertools
import math
from collections import defaultdict

import clingo

from relrl.model.declarations import Kind


def asp(name):
    return name.lower().replace("-", "_")


def text(name, arguments):
    return f"{name}({', '.join(arguments)})" if arguments else name


def negation(literal):
    return literal[1:] if literal.startswith("¬") else f"¬{literal}"


def variables(task, atom):
    types = task.model.fluents[atom.name].types
    return [f"?{kind}{n if types.count(kind) > 1 else ''}" for n, kind in enumerate(types, 1)]


class Lifted:
    """`rules` choose one `bind(Type, Object)` for each of the `free` types, in whose order substitutions are tried."""

    def __init__(self, task, rules, free):
        self.task, self.rules, self.free = task, rules, free
        self.atoms = defaultdict(set)
        for action in [task.action("noop"), *task.actions]:
            group, binding = self.schema(action)
            names = {name: variable for variable, name in binding.items()}
            for fluent in task.model.fluents.values():
                if fluent.range == "bool" and fluent.kind in (Kind.STATE, Kind.STATIC):
                    for objects in itertools.product(*(task.model.types[kind] for kind in fluent.types)):
                        lifted = [names.get(x, f"!{kind}") for x, kind in zip(objects, fluent.types, strict=True)]
                        self.atoms[group].add((fluent.name, tuple(lifted)))

    def schema(self, action):
        for atom, _ in action.settings:
            names = variables(self.task, atom)
            return text(atom.name, names), dict(zip(names, atom.arguments, strict=True))
        return "noop", {}

    def situations(self, state, action):
        """The group, and its true literals under each substitution."""
        control = clingo.Control(["0", "--warn=none"])
        control.add(self.task.to_facts(state, actions=False) + self.rules)
        control.ground()
        with control.solve(yield_=True) as models:
            answers = [model.symbols(atoms=True) for model in models]
        true = set(map(str, answers[0]))
        bound = [dict(map(str, x.arguments) for x in answer if x.name == "bind") for answer in answers]
        group, own = self.schema(action)
        found = []
        order = [asp(name) for kind in self.free for name in self.task.model.types[kind]]
        for row in sorted(bound, key=lambda row: [order.index(row[kind]) for kind in self.free]):
            binding = {f"!{kind}": name for kind, name in row.items()} | own
            ground = {x: text(asp(x[0]), [asp(binding[v]) for v in x[1]]).replace(" ", "") for x in self.atoms[group]}
            found.append({"¬" * (atom not in true) + text(*x) for x, atom in ground.items()})
        return group, found


class Ground:
    def __init__(self, task):
        self.atoms = task.ground.layout.state.atoms

    def situations(self, state, action):
        return str(action), [{"¬" * (not state[atom]) + str(atom) for atom in self.atoms}]


class Learner:
    """`literals` lists the (group, literal) pairs. Their order, and then age, breaks ties between features."""

    def __init__(self, features, literals, selection, alpha, gamma, lam, xi, baseline=False):
        self.features, self.selection = features, selection
        self.alpha, self.gamma, self.lam, self.xi = alpha, gamma, lam, xi
        self.has_baseline, self.rewards = baseline, []
        self.weights = {(group, frozenset([literal])): 0.0 for group, literal in literals}
        self.errors, self.traces = defaultdict(list), defaultdict(float)

    def cover(self, group, situations):
        true = [x for x in self.weights if x[0] == group and any(x[1] <= situation for situation in situations)]
        chosen = []
        for feature in sorted(true, key=lambda feature: -len(feature[1])):
            if all(feature[1].isdisjoint(other[1]) for other in chosen):
                chosen.append(feature)
        return chosen

    def active(self, state, action):
        group, situations = self.features.situations(state, action)
        if self.selection == "any":
            return self.cover(group, situations)
        covers = [self.cover(group, [situation]) for situation in situations]
        merit = self.value if self.selection == "optimistic" else lambda cover: sum(len(x[1]) ** 2 for x in cover)
        best = max(map(merit, covers))
        return list(dict.fromkeys(feature for cover in covers if merit(cover) == best for feature in cover))

    def value(self, active):
        *_, total = itertools.accumulate((self.weights[feature] for feature in active), initial=0.0)
        return total

    def update(self, active, reward, following):
        self.rewards.append(reward)
        signs = {math.copysign(1, x) for x in self.rewards}
        baseline = min(self.rewards, key=abs) / (1 - self.gamma) if self.has_baseline and len(signs) == 1 else 0
        ahead = baseline + self.value(following) if following else 0
        error = reward + self.gamma * ahead - (baseline + self.value(active))
        for feature in active:
            self.traces[feature] += 1 / len(active)
        for feature, trace in self.traces.items():
            self.weights[feature] += self.alpha * error * trace
        faded = {feature: trace * (self.gamma * self.lam) for feature, trace in self.traces.items()}
        self.traces = defaultdict(float, {x: trace for x, trace in faded.items() if following and trace > 1e-4})
        for place, second in enumerate(active):
            for first in active[:place]:
                both = first[0], first[1] | second[1]
                if both not in self.weights and not any(negation(literal) in both[1] for literal in both[1]):
                    self.errors[both].append(error)
                    if abs(sum(self.errors[both])) / math.sqrt(len(self.errors[both])) > self.xi:
                        self.weights[both] = self.weights[first] + self.weights[second]
