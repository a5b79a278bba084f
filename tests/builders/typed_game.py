"""A game's side of the builders, which mypy checks. Each ignore marks a mistake that it has to catch."""

import gumption as gp
from gumption import build as b


def shoot(me: gp.Entity, target: gp.Entity | None) -> gp.Status:
    me.hp -= 1
    return gp.SUCCESS


def fight(reach: float) -> b.Node:
    return b.sequence(b.move_to("foe", within=reach), b.do(shoot, target="foe"), when=lambda me: me.hp > 5)


def guard() -> b.Kind:
    rest = b.action("rest", [b.wait("2s"), b.set(hp=100)], considerations=[b.consideration("hp", max=100)])
    states = {
        "Calm": b.state(run=b.utility(rest), transitions=[b.transition("Angry", signal="alarm")]),
        "Angry": b.state(run=b.select(fight(1.5), b.move_to((0, 0)), reactive=True)),
    }
    fields = {"hp": 100, "foe": b.field("entity")}
    return b.kind("guard", fields=fields, body=b.body(3), brain=b.chart(states=states))


def play() -> gp.World:
    gp.World().load(guard())
    return gp.load_scenario(b.scenario(kinds=[guard()], spawn=[b.spawn("guard", 3)]))


def mistakes() -> None:
    b.select(b.wait(1), reactiv=True)  # type: ignore[call-arg]
    b.select("shoot")  # type: ignore[arg-type]
    b.select(shoot)  # type: ignore[arg-type]
    b.select(b.state())  # type: ignore[arg-type]
    b.utility(b.wait(1))  # type: ignore[arg-type]
    b.patrol("route", mode="circle")  # type: ignore[arg-type]
    b.flee("foe")  # type: ignore[call-arg]
    b.wait(1, name=3)  # type: ignore[arg-type]
