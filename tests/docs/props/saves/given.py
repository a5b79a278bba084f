import gumption as gp

world = gp.load_scenario("camp.yaml")


def register_actions(world):
    world.action("shoot")(lambda me: None)
