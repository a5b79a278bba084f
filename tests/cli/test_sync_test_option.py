PLUGIN = """\
import random

def setup(world):
    @world.action("shoot")
    def shoot(me):
        me.ammo -= {}.random() if world.tick > 1 else 0
"""


def test_a_sound_game_passes_with_the_checksum_that_it_has_untested(gumption, camp, write):
    run = ["run", camp, "--plugin", write("sound.py", PLUGIN.format("me")), "--ticks", 20]
    tested = gumption(*run, "--sync-test", 4, "--json").json
    assert (tested["sync_test"], tested["checksum"]) == (4, gumption(*run, "--json").json["checksum"])
    assert "Sync test passed" in gumption(*run, "--sync-test", 4).out


def test_a_mismatch_exits_with_1_and_says_where(gumption, camp, write):
    run = ["run", camp, "--plugin", write("dicey.py", PLUGIN.format("random")), "--sync-test", 4]
    plain, as_json = gumption(*run), gumption(*run, "--json")
    assert (plain.code, as_json.code) == (1, 1)
    assert 'tick 2 went differently when it was run again: "ammo" of guard 1' in plain.err
    assert as_json.json["desync"] == {"tick": 2, "kind": "guard", "column": "ammo", "entity": 1}
