import pytest

import gumption as gp


@pytest.mark.parametrize(
    ("target", "more", "expected"),
    [
        ("Outer", {}, [1, 3, 2]),
        ("Outer", {"run": {"emit": "again"}}, [3, 1, 2]),
        ("Second", {}, [3, 2]),
    ],
)
def test_durations_are_asked_for_in_the_order_that_recordings_of_0_1_0_hold(target, more, expected):
    """The transition leaves First for Second, and may leave and enter Outer too."""
    world, asked = gp.World(), []
    world.function("time")(lambda me, number: asked.append(number) or 99)
    go = {"to": target, "signal": "go", "cooldown": "time(3)", **more}
    first, second = {"transitions": [go]}, {"transitions": [{"to": "First", "after": "time(2)"}]}
    outer = {
        "states": {"Second": second, "First": first},
        "transitions": [{"to": "Outer", "after": "time(1)"}],
    }
    agent = world.spawn(
        world.load({"kind": "k", "brain": {"chart": {"initial": "First", "states": {"Outer": outer}}}})
    )
    world.step()
    asked.clear()
    agent.signal("go")
    world.step()
    assert asked == expected
