from itertools import chain, repeat


def setup(world):
    # State that is kept outside the world, which is the mistake that the page shows.
    costs = chain(repeat(0.5, 5), [0.75], repeat(0.5))

    @world.action("shoot")
    def shoot(me):
        me.ammo -= next(costs)
