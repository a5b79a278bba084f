"""A slow, obvious interpreter of one agent's chart, written from the manual and sharing no code with the engine.

It takes the default `chain`, `signals`, `match` and `scope`. Expressions are run by Python, whose syntax they
share. `seen` counts the features that had an effect, so that a test can show that it exercised them.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

TICK_RATE = 4


@cache
def compiled(expression):
    return compile(str(expression), "<chart>", "eval")


def listed(value):
    return value if isinstance(value, list) else [value]


@dataclass(eq=False)
class State:
    name: str
    spec: dict
    parent: "State | None"
    index: int
    depth: int
    regions: list = field(default_factory=list)  # Each is (children, initial).

    def holds(self, other):
        """Whether this is `other` or contains it."""
        return other is not None and (other is self or self.holds(other.parent))


@dataclass(eq=False)
class Transition:
    spec: dict
    source: State  # The root for an any-state transition.
    index: int

    @property
    def trigger(self):
        return next((key for key in ("after", "signal", "done", "result") if key in self.spec), "automatic")

    @property
    def operation(self):
        return next((key for key in ("to", "push", "pop") if key in self.spec), "targetless")


class Chart:
    def __init__(self, spec):
        self.states = {}
        self.root = self.read("", spec, None)
        self.transitions = []
        for state in self.states.values():
            for transition in state.spec.get("any" if state is self.root else "transitions", []):
                self.transitions.append(Transition(transition, state, len(self.transitions)))

    def read(self, name, spec, parent):
        state = State(name, spec, parent, len(self.states), parent.depth + 1 if parent else 0)
        self.states[name] = state
        for region in spec["regions"].values() if "regions" in spec else [spec] if "states" in spec else []:
            children = [self.read(key, child, state) for key, child in region["states"].items()]
            if region.get("parallel"):
                state.regions += [([child], child) for child in children]
            else:
                state.regions.append((children, self.states[region.get("initial", children[0].name)]))
        return state


class Agent:
    def __init__(self, chart, fields, seen=None):
        self.chart, self.root, self.fields = chart, chart.root, dict(fields)
        self.seen = Counter() if seen is None else seen
        self.now, self.mail, self.finished, self.barred_until = -1, set(), False, {}
        self.moves, self.emitted = [], []
        self.reset()

    def reset(self):
        self.entered = {}  # The active states, and the tick from which each one's timer counts.
        self.history, self.delays, self.true_since = {}, {}, {}
        self.wakes, self.results = {}, {}
        self.stack, self.raised, self.kept = [], [], set()

    @property
    def active(self):
        return sorted(self.entered, key=lambda state: state.index)

    def value(self, expression):
        names = {name: name for name in self.chart.states}
        names["in_state"] = lambda name: self.chart.states[name] in self.entered
        return eval(compiled(expression), names, self.fields)

    def ticks(self, duration):
        if duration.endswith(" ticks"):
            return int(duration.split()[0])
        return math.ceil(self.value(duration) * TICK_RATE)

    def perform(self, nodes):
        for node in nodes:
            [(key, argument)] = node.items()
            self.seen[f"hook {key}"] += 1
            if key == "set":
                for name, expression in argument.items():
                    self.fields[name] = self.value(expression)
            elif key == "emit":
                self.emitted.append(argument)
            elif key == "raise":
                self.raised.append(argument)
            else:
                assert key == "signal"
                self.mail.add(argument)

    def step(self):
        self.now += 1
        self.moves, self.emitted = [], []
        signals, self.mail = self.mail, set()
        if self.finished:
            self.seen["restart"] += 1
            self.exit(self.active)
            self.reset()
        if not self.entered:
            self.enter(self.entries(self.root, None))
        self.settle(signals | self.kept)
        self.finished = self.root.spec.get("finishes", True) and self.done(self.root)
        for state in sorted(self.active, key=lambda state: state.depth):
            if "run" in state.spec:
                self.run(state)

    def despawn(self):
        self.moves, self.emitted = [], []
        self.exit(self.active)

    def run(self, state):
        """A `run` is some instant nodes, a wait and a check."""
        *nodes, wait, check = state.spec["run"]
        if state not in self.wakes:
            self.perform(nodes)
            self.wakes[state] = self.now + self.ticks(wait["wait"])
        if self.now >= self.wakes[state]:
            del self.wakes[state]
            self.results[state] = "success" if self.value(check["check"]) else "failure"

    # Choosing

    def settle(self, signals):
        self.steps_left = self.root.spec.get("max_steps", 16)
        winners, held = self.choose(signals)
        used = {signal for winner in winners for signal in listed(winner.spec.get("signal", []))}
        kept = {signal for loser in held for signal in listed(loser.spec.get("signal", []))} & signals - used
        self.seen["signal kept"] += len(kept)
        self.seen["signal dropped"] += len(signals - used - kept)
        self.kept = kept
        while (winners or self.raised) and self.fire_within_limit(winners):
            winners = [winner for winner in self.choose(kept)[0] if self.chains(winner)]
            self.seen["chained"] += len(winners)
            while not winners and self.raised:
                winners = self.choose({self.raised[0]}, only_signals=True)[0]
                if self.steps_left or not winners:  # Past the limit, it waits for the next tick.
                    del self.raised[0]
                self.seen["raised signal fired"] += len(winners)

    def fire_within_limit(self, winners):
        allowed = winners[: self.steps_left]
        self.steps_left -= len(allowed)
        self.fire(sorted(allowed, key=lambda winner: winner.index))
        self.seen["step limit"] += allowed != winners
        return allowed == winners

    def chains(self, transition):
        transient = transition.source.spec.get("transient")
        return transition.trigger == "done" or (transient and transition.trigger == "automatic")

    def choose(self, signals, only_signals=False):
        """The winners, and the transitions that were outranked or are pending."""
        ready, held, winners = [], [], []
        for transition in self.chart.transitions:
            if transition.source is not self.root and transition.source not in self.entered:
                continue
            if self.value(transition.spec.get("when", True)):
                self.true_since.setdefault(transition, self.now)
            else:
                self.true_since.pop(transition, None)
            if self.triggered(transition, signals) and (transition.trigger == "signal" or not only_signals):
                verdict = self.verdict(transition)
                self.seen[verdict] += 1
                if verdict == "ready":
                    ready.append(transition)
                elif verdict == "PendingExit":
                    held.append(transition)
        for transition in sorted(ready, key=self.rank):
            rival = next((winner for winner in winners if self.conflict(winner, transition)), None)
            (held if rival else winners).append(transition)
            if rival:
                keys = ("interrupt", "depth", "priority", "score", "order")
                ranks = zip(keys, self.rank(rival), self.rank(transition), strict=True)
                self.seen["won by " + next(key for key, ours, theirs in ranks if ours != theirs)] += 1
        return winners, held

    def triggered(self, transition, signals):
        source = transition.source
        match transition.trigger:
            case "after":
                return self.now - self.entered[source] >= self.delays[transition]
            case "signal":
                return bool(signals.intersection(listed(transition.spec["signal"])))
            case "done":
                return self.done(source)
            case "result":
                return source in self.results and transition.spec["result"] in ("any", self.results[source])
        return True

    def done(self, state):
        children = [child for child in self.entered if child.parent is state]
        if state.spec.get("parallel"):
            return all(self.done(child) for child in children)
        return bool(children) and all(child.spec.get("final") for child in children)

    def verdict(self, transition):
        spec = transition.spec
        if transition not in self.true_since:
            return "GuardFalse"
        if self.value(spec.get("score", 0)) < spec.get("min_score", -math.inf):
            return "UtilityBelowThreshold"
        if self.now < self.barred_until.get(transition, 0):
            return "CooldownActive"
        if self.now - self.true_since[transition] < self.ticks(spec.get("debounce", "0 ticks")):
            return "DebounceActive"
        if "push" in spec and len(self.stack) >= self.root.spec.get("max_stack", 8):
            return "StackOverflow"
        if "pop" in spec and not self.stack:
            return "StackEmpty"
        leaving = {transition.source, *self.exits(transition)} - {self.root}
        for state in leaving:
            early = self.now - self.entered[state] < self.ticks(state.spec.get("min_time", "0 ticks"))
            if early or not self.value(state.spec.get("exit_when", True)):
                self.seen["min_time" if early else "exit_when"] += 1
                if spec.get("mode") == "force":
                    self.seen["forced"] += 1
                    break
                return "PendingExit" if spec.get("mode") == "pending" else "ExitNotReady"
        return "ready"

    def rank(self, transition):
        spec = transition.spec
        score = self.value(spec.get("score", 0))
        depth = transition.source.depth
        return not spec.get("interrupt"), -depth, -spec.get("priority", 0), -score, transition.index

    def conflict(self, one, other):
        related = one.source.holds(other.source) or other.source.holds(one.source)
        return related or bool(set(self.exits(one)) & set(self.exits(other)))

    # Firing

    def domain(self, transition):
        """The state that stays active, and the children of it that are left and entered."""
        source, spec = transition.source, transition.spec
        if source is self.root or transition.operation != "to":
            return self.root, self.root.regions
        target = self.chart.states[spec["to"]]
        common = source
        while not common.holds(target):
            common = common.parent
        if common in (source, target):
            if spec.get("local"):
                return common, common.regions
            common = common.parent
        return common, [region for region in common.regions if any(s.holds(source) for s in region[0])]

    def exits(self, transition):
        if transition.operation == "targetless":
            return []
        children = [child for region, _ in self.domain(transition)[1] for child in region]
        return [state for state in self.active if any(child.holds(state) for child in children)]

    def entries(self, owner, target, regions=None):
        """The states below `owner` to enter, on the way to `target` or else by default."""
        states = []
        for children, initial in owner.regions if regions is None else regions:
            on_the_way = [child for child in children if child.holds(target)]
            keeper = self.keeper(owner)
            remembered = [state for state in self.history.get(keeper, []) if state in children]
            if remembered and not on_the_way and not owner.spec.get("parallel"):
                self.seen[f"{keeper.spec['history']} history"] += remembered != [initial]
                if keeper.spec["history"] == "deep":
                    states += [state for state in self.history[keeper] if remembered[0].holds(state)]
                    continue
            child = (on_the_way or remembered or [initial])[0]
            states += [child, *self.entries(child, target)]
        return states

    def keeper(self, state):
        """Whose history applies below a state. A child of a parallel state is one of that state's regions."""
        parent = state.parent
        return parent if parent and parent.spec.get("parallel") and "history" in parent.spec else state

    def fire(self, winners):
        self.seen["fired together"] += len(winners) > 1
        for winner in winners:
            self.barred_until[winner] = self.now + self.ticks(winner.spec.get("cooldown", "0 ticks"))
            self.true_since.pop(winner, None)
        ages = {state: self.now - tick for state, tick in self.entered.items()}
        counts = {t: self.now - tick for t, tick in self.true_since.items() if t.source is not self.root}
        delays = dict(self.delays)
        self.exit([state for winner in winners for state in self.exits(winner)])
        for winner in winners:
            self.moves.append(("transition_fired", winner.spec["name"]))
            self.count(winner)
            self.perform(winner.spec.get("run", []))
        entries, frame = [], None
        for winner in winners:
            if winner.operation == "push":
                self.stack.append((ages, counts, delays, dict(self.history)))
            if winner.operation == "pop":
                frame = self.stack.pop()
                entries += frame[0]
            elif winner.operation != "targetless":
                owner, regions = self.domain(winner)
                entries += self.entries(owner, self.chart.states[winner.spec[winner.operation]], regions)
        self.enter(entries)
        if frame:
            ages, counts, self.delays, self.history = frame
            self.entered = {state: self.now - age for state, age in ages.items()}
            self.true_since |= {transition: self.now - count for transition, count in counts.items()}

    def count(self, winner):
        flags = [key for key in ("local", "interrupt", "debounce") if key in winner.spec]
        source = ["any"] if winner.source is self.root else []
        self.seen.update(f"fired {what}" for what in (winner.operation, winner.trigger, *flags, *source))

    def exit(self, states):
        for state in states:
            if "history" in state.spec:
                self.history[state] = [other for other in self.active if state.holds(other.parent)]
        for state in sorted(states, key=lambda state: (-state.depth, state.index)):
            self.moves.append(("state_exited", state.name))
            self.perform(state.spec.get("exit", []))
            del self.entered[state]
            self.wakes.pop(state, None)
            self.results.pop(state, None)
            self.true_since = {t: tick for t, tick in self.true_since.items() if t.source is not state}

    def enter(self, states):
        for state in sorted(states, key=lambda state: state.index):
            self.entered[state] = self.now
            self.moves.append(("state_entered", state.name))
            kinds = ("regions", "parallel", "final", "transient")
            self.seen.update(f"entered {kind}" for kind in kinds if kind in state.spec)
            self.perform(state.spec.get("enter", []))
            for transition in self.chart.transitions:
                if transition.source is state and transition.trigger == "after":
                    self.delays[transition] = self.ticks(transition.spec["after"])
