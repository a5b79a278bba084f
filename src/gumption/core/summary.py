"""Puts an agent's explanation into a few sentences, one on each line."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from gumption.core.errors import printable
from gumption.core.explanation import Explanation, in_words, ranked

_MOST_LISTED = 3  # Of conditions, of rivals and of memories.
_CHOSEN = ("goal", "action", "step")


def activity_path(whole: Explanation) -> list[str]:
    """The states, goals, actions and steps that it is in, outermost first, or else the node that it ran."""

    def names(part: Explanation) -> Iterator[str]:
        if part.active and part.role in ("state", *_CHOSEN):
            yield part.name or part.label
        # A chooser lists its choice after the node that carries it out.
        for child in part.children:
            if child.role in _CHOSEN:
                yield from names(child)
        if part.active and part.role == "node" and part.name:
            yield part.name
        for child in part.children:
            if child.role not in (*_CHOSEN, "hook"):
                yield from names(child)

    return list(dict.fromkeys(names(whole))) or [leaf.label for leaf in _leaves(whole)[-1:]]


def summary(whole: Explanation) -> str:
    parts = list(whole.walk())
    choosers = [part for part in parts if "chosen_at" in part.details]
    sentences = [
        *filter(None, [whole.details.get("removed")]),
        *(_fired(part) for part in parts if part.role == "transition" and part.active),
        *_doing(whole, parts, has_choosers=bool(choosers)),
        *(sentence for part in choosers for sentence in _choice_and_rivals(part)),
        *_passed_over(parts),
        *_perceived(parts),
    ]
    return "\n".join(f"{printable(sentence)}." for sentence in sentences)


def _leaves(whole: Explanation) -> list[Explanation]:
    """Those that run, or else those that succeeded on that tick, other than conditions and hooks."""

    def below(part: Explanation) -> Iterator[Explanation]:
        if part.role == "node" and part.active and not part.children:
            yield part
        for child in part.children:
            if child.role != "hook" and child.result != "failed":
                yield from below(child)

    ran = list(below(whole))
    return [one for one in ran if one.result == "running"] or [one for one in ran if one.verdict != "true"]


def _values(part: Explanation) -> str:
    """Lists and maps are left out, and so is an entity if one of its fields is there."""
    shown = [
        f"{name} is {str(value).lower() if value is None or isinstance(value, bool) else in_words(value)}"
        for name, value in part.facts.items()
        if isinstance(value, str) or not isinstance(value, Collection)
        if not any(other.startswith(f"{name}.") for other in part.facts)
    ]
    return f" ({', '.join(shown)})" if shown else ""


def _fired(part: Explanation) -> str:
    condition = part.label.removeprefix(part.name).removeprefix(" when ")
    causes = filter(None, [part.details.get("trigger"), condition and f"{condition} held{_values(part)}"])
    because = " and ".join(causes)
    return f"It took the transition {part.name}" + (f" because {because}" if because else "")


def _doing(whole: Explanation, parts: list[Explanation], has_choosers: bool) -> Iterator[str]:
    brains = [part for part in whole.children if part.role != "senses"]
    if not brains:
        yield "It has no brain"
        return
    states = [part.name for part in parts if part.role == "state" and part.active]
    chosen = [name for name in activity_path(whole) if name not in states]
    leaves = _leaves(whole)
    runs = brains[0].result == "running"
    clauses = [f"is in {', '.join(states)}"] if states else []
    if doing := ", then ".join(chosen) or ", ".join(leaf.label for leaf in leaves[-1:]):
        clauses.append(f"{'is running' if runs else 'ran'} {doing}")
    passed = [
        part for part in parts if part.decisive and part.role == "node" and not _failed_decisively(part)
    ]
    because = " and ".join(map(_outcome, passed[:_MOST_LISTED]))
    if clauses:
        if because or states or not has_choosers:
            yield f"It {' and '.join(clauses)}" + (f" because {because}" if because else "")
    elif not has_choosers:
        yield f"Nothing is running ({brains[0].label}: {brains[0].verdict or 'idle'})"


def _failed_decisively(part: Explanation) -> bool:
    return part.decisive and part.role == "node" and part.result == "failed"


def _passed_over(parts: list[Explanation]) -> Iterator[str]:
    if failed := list(filter(_failed_decisively, parts)):
        more = f"; and {len(failed) - _MOST_LISTED} more" if len(failed) > _MOST_LISTED else ""
        yield f"Ruled out: {'; '.join(map(_outcome, failed[:_MOST_LISTED]))}{more}"


def _outcome(part: Explanation) -> str:
    verdict = part.verdict.removesuffix(" now")
    if verdict not in ("true", "false"):
        return f"{part.label} {verdict}"
    condition = part.label.removeprefix("when ").removeprefix("check ")
    is_flag = isinstance(part.facts.get(condition), bool)
    return f"{condition} is {verdict}{'' if is_flag else _values(part)}"


def _choice_and_rivals(part: Explanation) -> Iterator[str]:
    actions, when = ranked([one for one in part.children if one.role == "action"]), part.details["chosen_at"]
    winner = next((one for one in actions if one.active), None)
    rivals = [one for one in actions if one is not winner]
    scoring = [one for one in rivals if one.facts.get("score")]
    if winner is None:
        yield f"On tick {when} it had nothing to choose"
    elif not (score := winner.facts.get("score")):
        yield f"On tick {when} it fell back on {winner.name}"
    else:
        best = next((one for one in winner.children if one.role == "candidate"), winner)
        boost = " with momentum" if best.details.keys() & {"momentum", "margin"} else ""
        against = "".join(f", against {one.facts['score']:.3g} for {one.name}" for one in scoring[:1])
        yield f"On tick {when} it chose {winner.name}, which scored {score:.3g}{boost}{against}"
    for rival in [one for one in rivals if not one.facts.get("score")][:_MOST_LISTED]:
        yield f"Not {rival.name}: {_ruled_out(rival)}"


def _ruled_out(action: Explanation) -> str:
    count = action.facts.get("targets", 0)
    if count and (claimed := action.details.get("fully_claimed")):
        if claimed == count:
            return (
                "its only target is fully claimed" if count == 1 else f"all {count} targets are fully claimed"
            )
        others = next((one.verdict for one in action.children if one.verdict != "fully claimed"), "ruled out")
        return f"{claimed} of {count} targets are fully claimed, and the next is {others}"
    if (veto := next((one for one in action.walk() if one.decisive), None)) is None:
        return action.verdict
    if "input" in veto.facts:
        return f"{action.verdict} (its input is {in_words(veto.facts['input'])})"
    return action.verdict + _values(veto)


def _perceived(parts: list[Explanation]) -> Iterator[str]:
    memories = [f"{part.label} ({part.verdict})" for part in parts if part.role == "memory"]
    if memories:
        more = f" and {len(memories) - _MOST_LISTED} more" if len(memories) > _MOST_LISTED else ""
        yield f"It knows of {', '.join(memories[:_MOST_LISTED])}{more}"
