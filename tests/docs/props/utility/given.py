import gumption as gp

world = gp.World()
