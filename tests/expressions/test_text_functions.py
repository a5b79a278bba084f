import pytest

import gumption as gp

FIELDS = {"word": "", "n": {"type": "int"}, "x": 0.0, "writes": {"type": "int"}}


def test_joined_texts_survive_a_rollback_and_a_save(tmp_path):
    world = gp.World(history=600, sync_test=2)
    derived = {"word": "join_text(join_text(n, '.'), 5)", "x": "text_to_number(word)"}
    brain = [{"add": {"n": 1}}, {"set": derived}, {"set": {"writes": "times_written(word)"}}]
    world.load({"kind": "a", "fields": FIELDS, "brain": brain})
    last = world.spawn_many("a", 40, n=range(0, 40_000, 1000))[39]
    world.step(300)
    world.rollback(290)
    assert (last.word, last.x, last.writes) == ("39010.5", 39010.5, 10)
    world.save(tmp_path / "a.save")
    (other := gp.World()).load({"kind": "a", "fields": FIELDS, "brain": brain})
    other.resume(tmp_path / "a.save")
    assert other.entity(last.id).word == "39010.5"


@pytest.mark.parametrize("call", ["join_text(pos, word)", "text_to_number(n)", "times_written(n + 1)"])
def test_a_wrong_argument_is_refused(call):
    with pytest.raises(gp.DefinitionError, match=f"{call.partition('(')[0]} takes"):
        gp.World().load({"kind": "a", "fields": FIELDS | {"pos": [0, 0]}, "brain": {"check": f"{call} == n"}})
