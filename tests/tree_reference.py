"""A slow, obvious behaviour tree for one agent, which the batched engine must agree with.

It reads a definition as it stands. A tick is one second, and expressions are those that Python reads alike.
"""

import zlib
from functools import cache

from gumption import FAILURE, RUNNING, SKIPPED, SUCCESS

OPPOSITE = {SUCCESS: FAILURE, FAILURE: SUCCESS}
NAMED = {"success": SUCCESS, "failure": FAILURE, "running": RUNNING, "skipped": SKIPPED}
ENDINGS = {SUCCESS: "succeeded", FAILURE: "failed", SKIPPED: "skipped"}
HOOKS = ("on_success", "on_failure", "on_halt")
LISTS = ("sequence", "select", "parallel", "round_robin", "try")
SINGLES = ("if", "then", "else", "invert", "once", "guard", "recover", "by", "catch", "run", "default")
SCRIPT = 3 * (RUNNING,) + 3 * (SUCCESS,) + 2 * (FAILURE,) + (SKIPPED,)


def scripted(tag, number, calls):
    """An action's result. It goes by the agent's count of calls, so a restart within a tick may differ."""
    return SCRIPT[zlib.crc32(b"%d %d %d" % (tag, number, calls)) // 7 % len(SCRIPT)]


def type_of(node):
    return next(iter(node))


def cases_of(node):
    cases = node.get("cases", [])
    return list(cases.items()) if isinstance(cases, dict) else [(case["is"], case["run"]) for case in cases]


def children_of(node):
    """From left to right, without hooks."""
    listed = [child for key in LISTS for child in node.get(key, [])] + [run for _, run in cases_of(node)]
    return listed + [node[key] for key in SINGLES if isinstance(node.get(key), dict)]


def has_lasting_leaf(node):
    return type_of(node) in ("do", "wait") or any(map(has_lasting_leaf, children_of(node)))


@cache
def compiled(text):
    return compile(text.removesuffix(" ticks"), "<expression>", "eval")


class Agent:
    """`progress` has an entry for each running node. `kept` is what a node remembers between its runs.

    `calls` lists what the game's functions see, `events` what `step` gives, and `seen` counts what happened.
    """

    def __init__(self, fields, seen):
        self.fields, self.seen, self.now = dict(fields), seen, 0
        self.progress, self.kept = {}, {}
        self.calls, self.events = [], []

    def value(self, expression):
        return eval(compiled(expression), {}, self.fields) if isinstance(expression, str) else expression

    def is_running(self, node):
        return id(node) in self.progress

    def tick(self, node):
        if not self.value(node.get("when", True)):
            self.note("when halts", self.is_running(node))
            self.halt(node)
            return FAILURE
        run = self.progress.get(id(node), {})
        status = getattr(self, f"tick_{type_of(node)}")(node, run)
        if status == RUNNING:
            self.progress[id(node)] = run
        else:
            self.progress.pop(id(node), None)
            self.halt_children(node)
        self.count(node, status.name)
        return status

    def halt(self, node):
        if (run := self.progress.pop(id(node), None)) is None:
            return
        self.count(node, "HALTED")
        self.halt_children(node)
        match type_of(node):
            case "do":
                self.calls.append(("halt", node["with"]["tag"]))
                self.events.append(("cancelled", node["with"]["tag"]))
            case "cooldown":
                self.kept[id(node)] = self.now + run["time"]
            case "round_robin":
                self.kept.pop(id(node), None)
            case "guard":
                self.hook(node, "on_halt")
            case "try" if node.get("catch_on_halt") and not run.get("caught"):
                self.hook(node, "catch")

    def halt_children(self, node, but=None):
        for child in children_of(node):
            if child is not but:
                self.halt(child)

    def hook(self, node, key):
        if key in node:
            self.note(f"hook {key}")
            self.tick(node[key])
            self.halt(node[key])

    def count(self, node, outcome):
        options = [key for key, value in node.items() if value is True]
        self.note(" ".join([type_of(node), *options, outcome]))

    def note(self, what, happened=True):
        self.seen[what] += bool(happened)

    def fixed(self, run, key, expression):
        """A count or time, which is worked out when the node starts."""
        return run.setdefault(key, self.value(expression))

    def time_is_up(self, run, time):
        return self.now >= run.setdefault("end", self.now + self.value(time))

    # Leaves

    def tick_check(self, node, run):
        return SUCCESS if self.value(node["check"]) else FAILURE

    def tick_set(self, node, run):
        for name, expression in node["set"].items():
            self.fields[name] = self.value(expression)
        return SUCCESS

    def tick_add(self, node, run):
        for name, expression in node["add"].items():
            self.fields[name] += self.value(expression)
        return SUCCESS

    def tick_wait(self, node, run):
        wait = node["wait"]
        over = self.value(wait["until"]) if isinstance(wait, dict) else self.time_is_up(run, wait)
        self.note("wait until", isinstance(wait, dict) and over and self.is_running(node))
        return SUCCESS if over else RUNNING

    def tick_do(self, node, run):
        tag = node["with"]["tag"]
        if not self.is_running(node):
            self.calls.append(("start", tag))
            self.events.append(("started", tag))
        self.fields["calls"] += 1
        self.calls.append(("tick", tag))
        status = scripted(tag, self.fields["number"], self.fields["calls"])
        if status != RUNNING:
            self.events.append((ENDINGS[status], tag))
        return status

    # Composites

    def tick_sequence(self, node, run):
        return self.chain(node, run, node["sequence"], SUCCESS)

    def tick_select(self, node, run):
        return self.chain(node, run, node["select"], FAILURE)

    def chain(self, node, run, children, go_on):
        if node.get("reactive"):
            return self.reactive_chain(node, children, go_on)
        place = self.kept.setdefault(id(node), {}) if node.get("memory") else run
        self.note("memory resumes", place.get("at") and not self.is_running(node))
        while (at := place.get("at", 0)) < len(children):
            instant = not self.is_running(children[at])
            status = self.tick(children[at])
            if status not in (go_on, SKIPPED):
                return status
            place["at"] = at + 1
            run["skips"] = run.get("skips", 0) + (status == SKIPPED)
            if node.get("yields") and instant and status == go_on and at + 1 < len(children):
                self.note("yielded")
                return RUNNING
        place["at"] = 0
        return SKIPPED if children and run["skips"] == len(children) else go_on

    def reactive_chain(self, node, children, go_on):
        skips = 0
        for index, child in enumerate(children):
            if go_on == FAILURE and self.value(child.get("when", False)) and has_lasting_leaf(child):
                for later in children[index + 1 :]:
                    self.note("taken over", self.is_running(later))
                    self.halt(later)
            status = self.tick(child)
            if status not in (go_on, SKIPPED):
                self.halt_children(node, but=child)
                return status
            skips += status == SKIPPED
        return SKIPPED if children and skips == len(children) else go_on

    def tick_parallel(self, node, run):
        children = node["parallel"]
        size = len(children)
        successes = self.fixed(run, "successes", node.get("successes", -1))
        failures = self.fixed(run, "failures", node.get("failures", 1))
        to_win, to_lose = (count if count >= 0 else size + count + 1 for count in (successes, failures))
        results = {} if node.get("reactive") else run.setdefault("results", {})
        skips = 0
        for index, child in enumerate(children):
            if index not in results:
                status = self.tick(child)
                skips += status == SKIPPED
                if status in OPPOSITE:
                    results[index] = status
            won, lost = (list(results.values()).count(status) for status in (SUCCESS, FAILURE))
            if node.get("finish_all"):
                continue
            if won + (skips if successes < 0 else 0) >= to_win:
                return SUCCESS
            if lost >= to_lose or size - lost < to_win:
                self.note("success out of reach", lost < to_lose)
                return FAILURE
        if skips == size:
            return SKIPPED
        if node.get("finish_all") and skips + len(results) == size:
            return FAILURE if lost >= to_lose else SUCCESS
        return RUNNING

    def tick_if(self, node, run):
        if node.get("reactive") or "branch" not in run:
            test = node["if"]
            status = self.tick(test if isinstance(test, dict) else {"check": test})
            if status in (RUNNING, SKIPPED):
                self.note(f"test {status.name}")
                return status
            run["branch"] = node["then"] if status == SUCCESS else node.get("else")
        return self.branch(node, run["branch"])

    def tick_switch(self, node, run):
        if node.get("reactive") or "branch" not in run:
            matches = (run for case, run in cases_of(node) if self.value(case) == self.value(node["switch"]))
            run["branch"] = next(matches, node.get("default"))
        return self.branch(node, run["branch"])

    def branch(self, node, chosen):
        others = (child for child in children_of(node) if child is not chosen)
        self.note(f"{type_of(node)} changes branch", any(map(self.is_running, others)))
        self.halt_children(node, but=chosen)
        return self.tick(chosen) if chosen else FAILURE

    def tick_recover(self, node, run):
        self.fixed(run, "retries", node.get("retries", 1))
        while True:
            if not self.is_running(node["by"]):
                status = self.tick(node["recover"])
                if status != FAILURE or run["retries"] <= 0:
                    return status
            status = self.tick(node["by"])
            if status != SUCCESS:
                return RUNNING if status == RUNNING else FAILURE
            self.note("recovered")
            run["retries"] -= 1

    def tick_round_robin(self, node, run):
        children, results = node["round_robin"], run.setdefault("results", [])
        while len(results) < len(children):
            at = self.kept.get(id(node), 0)
            if (status := self.tick(children[at])) == RUNNING:
                return RUNNING
            self.kept[id(node)] = (at + 1) % len(children)
            if at + 1 == len(children) and not node.get("wrap"):
                return FAILURE
            results.append(status)
            if status == SUCCESS:
                return SUCCESS
        self.kept[id(node)] = 0
        return SKIPPED if results.count(SKIPPED) == len(children) else FAILURE

    def tick_try(self, node, run):
        if not run.get("caught") and (status := self.chain(node, run, node["try"], SUCCESS)) != FAILURE:
            return status
        run["caught"] = True
        return RUNNING if self.tick(node["catch"]) == RUNNING else FAILURE

    # Decorators

    def tick_invert(self, node, run):
        status = self.tick(node["invert"])
        return OPPOSITE.get(status, status)

    def tick_force(self, node, run):
        if "run" in node and (status := self.tick(node["run"])) not in OPPOSITE:
            return status
        return NAMED[node["force"]]

    def tick_repeat(self, node, run):
        return self.loop(node, run, node["repeat"], SUCCESS)

    def tick_retry(self, node, run):
        return self.loop(node, run, node["retry"], FAILURE)

    def loop(self, node, run, count, again):
        run |= self.kept.pop(id(node), {})
        count = self.fixed(run, "count", -1 if count == "forever" else count)
        run.setdefault("done", 0)
        while count < 0 or run["done"] < count:
            instant = not self.is_running(node["run"])
            status = self.tick(node["run"])
            if status == SKIPPED and run["done"] and count > 0:
                self.kept[id(node)] = run  # A part-done loop is only paused: it keeps its limit too.
            if status != again:
                return status
            run["done"] += 1
            if count < 0 or run["done"] < count:
                self.note("loop yields" if instant else "loop restarts at once")
                if instant:
                    return RUNNING
        return again

    def tick_until(self, node, run):
        wanted = NAMED.get(node["until"])
        if wanted is None and self.value(node["until"]):
            self.note("until halts", self.is_running(node["run"]))
            return SUCCESS
        status = self.tick(node["run"])
        return status if status == wanted else RUNNING

    def tick_timeout(self, node, run):
        if self.time_is_up(run, node["timeout"]) and self.is_running(node):
            self.note("timed out")
            return FAILURE
        return self.tick(node["run"])

    def tick_delay(self, node, run):
        return self.tick(node["run"]) if self.time_is_up(run, node["delay"]) else RUNNING

    def tick_cooldown(self, node, run):
        if self.now < self.kept.get(id(node), 0):
            self.note("cooling down")
            return FAILURE
        time = self.fixed(run, "time", node["cooldown"])
        status = self.tick(node["run"])
        if status == SUCCESS or (status != RUNNING and self.is_running(node)):
            self.kept[id(node)] = self.now + time
        return status

    def tick_once(self, node, run):
        if id(node) in self.kept:
            return SKIPPED if node.get("skip") else self.kept[id(node)]
        status = self.tick(node["once"])
        if status in OPPOSITE:
            self.kept[id(node)] = status
        return status

    def tick_rate_limit(self, node, run):
        kept = self.kept.setdefault(id(node), {"next": 0, "result": FAILURE})
        if not self.is_running(node):
            if self.now < kept["next"]:
                self.note("rate limited")
                return kept["result"]
            kept["next"] = self.now + self.value(node["rate_limit"])
        status = self.tick(node["run"])
        if status != RUNNING:
            kept["result"] = status
        return status

    def tick_guard(self, node, run):
        status = self.precondition(node)
        if status is None:
            status = self.tick(node["guard"])
        if status in OPPOSITE:
            self.hook(node, "on_success" if status == SUCCESS else "on_failure")
        return status

    def precondition(self, node):
        if not self.is_running(node):
            for key, status in (("fail_if", FAILURE), ("succeed_if", SUCCESS), ("skip_if", SKIPPED)):
                if self.value(node.get(key, False)):
                    self.note(key)
                    return status
        if not self.value(node.get("while", True)):
            self.note("while halts", self.is_running(node))
            self.halt(node)
            return SKIPPED
        return None
