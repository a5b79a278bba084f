"""The schemas of a chart, its states and its transitions."""

from __future__ import annotations

from typing import Any

from gumption.brains.chart.validation import assemble
from gumption.brains.spec import AnyNode
from gumption.documents import schemas
from gumption.documents.doc import Doc
from gumption.documents.schemas import Choice, Flag, Key, ListOf, Number, ReadContext, RecordOf, Schema, Text
from gumption.expressions.syntax import Expression, Time


class _AnyState(Schema):
    """An invalid state is read as an empty one, so that references to it are not reported too."""

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        record = STATE.read(doc, reading)
        return STATE.read(Doc(None, doc.at, doc.key_at), reading) if record is schemas.BAD else record

    def json_schema(self) -> schemas.JsonSchema:
        return {"$ref": "#/$defs/state"}


class _Final(Schema):
    def read(self, doc: Doc, reading: ReadContext) -> Any:
        if isinstance(doc.value, bool):
            return "success" if doc.value else None
        if doc.value in ("success", "failure"):
            return doc.value
        return reading.expected(doc, "true, false, success or failure")

    def json_schema(self) -> schemas.JsonSchema:
        return {"enum": [True, False, "success", "failure"]}


_STATE_NAMES = ListOf(schemas.Located(Text()), or_one=True)
_NAMES = ListOf(Text(), or_one=True)
_DEPTH = Choice("shallow", "deep")

TRANSITION = RecordOf(
    "a transition",
    {
        "to": Key(_STATE_NAMES, "The target, or a list with one for each of several regions."),
        "push": Key(_STATE_NAMES, "Exits every state, saves a frame and enters this target."),
        "pop": Key(Flag(), "Exits every state and re-enters the top frame.", False),
        "after": Key(
            Time(), "Trigger: the source has been active this long. An expression is worked out on entry."
        ),
        "signal": Key(_NAMES, "Trigger: this signal, or one of a list, has arrived."),
        "done": Key(Flag(), "Trigger: every enabled region of the source is in a final state.", False),
        "result": Key(Choice("success", "failure", "any"), "Trigger: the source's `run` finished this way."),
        "when": Key(Expression(), "The guard."),
        "score": Key(Expression(), "A number that ranks it."),
        "min_score": Key(Expression(), "The least score with which it may fire."),
        "priority": Key(Number(), "A higher one ranks first.", 0.0),
        "order": Key(
            Number(), "Breaks the last ties, lowest first. The default is the order of declaration."
        ),
        "interrupt": Key(Flag(), "Ranks before all transitions that are not.", False),
        "cooldown": Key(Time(), "How long it is barred after it fires."),
        "debounce": Key(Time(fixed=True), "How long the guard must have stayed true."),
        "mode": Key(
            Choice("immediate", "pending", "force"),
            "Whether `min_time` and `exit_when` block it, make it wait, or are ignored. A `pending`"
            " transition shows in `chart.waiting`.",
            "immediate",
        ),
        "local": Key(Flag(), "If source or target contains the other, the outer one stays active.", False),
        "run": Key(AnyNode(), "A node that is ticked once, between the exits and the entries."),
        "name": Key(Text(), "Its name in events, traces and overrides. The default is like `Watch->Rest`."),
    },
)

_STATES = Key(schemas.MapOf(_AnyState()), "States by name. One of them is active at a time.")
_INITIAL = Key(_STATE_NAMES, "Where a default entry goes. The default is the first child.")
_REGIONS = Key(
    schemas.MapOf(RecordOf("a region", {"states": _STATES, "initial": _INITIAL})),
    "Instead of `states`: named regions, all active at once.",
)

# Its schema is what `#/$defs/state` stands for.
STATE = RecordOf(
    "a state",
    {
        "states": _STATES,
        "regions": _REGIONS,
        "parallel": Key(Flag(), "All of `states` are active at once.", False),
        "initial": _INITIAL,
        "history": Key(_DEPTH, "Re-enters the children, or the leaves, that were last active."),
        "final": Key(_Final(), "Marks its region as done. At the top, `failure` makes the chart fail."),
        "transient": Key(Flag(), "Its automatic transitions can fire in the tick that entered it.", False),
        "recall": Key(
            _DEPTH,
            "Makes it a pseudo-state that re-enters its parent's history. Without a history, it goes to its"
            " `initial`, or else makes the default entry.",
        ),
        "enter": Key(AnyNode(), "A node that is ticked once on entry."),
        "exit": Key(AnyNode(), "A node that is ticked once on exit."),
        "run": Key(AnyNode(), "A node that is ticked while the state is active."),
        "transitions": Key(ListOf(TRANSITION), "Its transitions."),
        "min_time": Key(Time(fixed=True), "It is not left before this time."),
        "exit_when": Key(Expression(), "It is not left while this is false."),
        "tags": Key(_NAMES, "Names that select the state beside its own."),
    },
)


class _Chart(schemas.RecordSchema):
    record = RecordOf(
        "a chart",
        {
            "states": _STATES,
            "regions": _REGIONS,
            "initial": _INITIAL,
            "any": Key(ListOf(TRANSITION), "Transitions from any state."),
            "evaluate": Key(
                Choice("every_tick", "on_change"), "`on_change` lets agents sleep.", "every_tick"
            ),
            "max_steps": Key(Number(1, 10_000, whole=True), "The most transitions in a tick.", 16),
            "max_stack": Key(
                Number(0, 64, whole=True),
                "The most pushed frames. A reload halts a chart whose stack is deeper.",
                8,
            ),
            "hysteresis": Key(
                Number(0),
                "While a scored transition's target is active, a scored transition that would exit it must beat"
                " that one's present score by at least this.",
                0.0,
            ),
            "finishes": Key(
                Flag(),
                "Whether the node finishes when its root regions are final. A nested chart then exits its"
                " states at once. One that is the whole brain keeps them until it starts again, on the next"
                " tick.",
                True,
            ),
            "chain": Key(
                Choice("transient", "all"),
                "`all` lets every transition without a signal chain until the chart is stable.",
                "transient",
            ),
            "signals": Key(
                Choice("together", "queued"),
                "`queued` takes signals one at a time, in order and with repeats, each after the chart has"
                " settled. Unused ones are dropped.",
                "together",
            ),
            "match": Key(
                Choice("exact", "prefix"),
                "With `prefix`, the trigger foo also matches foo.bar. `*` always matches any signal.",
                "exact",
            ),
            "scope": Key(
                Choice("region", "parent"),
                "With `parent`, a transition exits all below the nearest ancestor that is not parallel. It may"
                " then cross between regions, and states exit in reverse order of declaration.",
                "region",
            ),
            "conflicts": Key(
                Choice("deepest", "earliest"),
                "Of two transitions that would exit the same state, `earliest` takes the earlier region's.",
                "deepest",
            ),
        },
    )

    def read(self, doc: Doc, reading: ReadContext) -> Any:
        record = self.record.read(doc, reading)
        return schemas.BAD if record is schemas.BAD else assemble(record, reading)


CHART: Schema = _Chart()
