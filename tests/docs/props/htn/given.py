import gumption as gp

world = gp.World()
world.load({"kind": "idler", "tasks": {"sit_down": {"wait": "1s"}}, "brain": {"htn": {"slot": "pastime"}}})
agent = world.spawn("idler")
