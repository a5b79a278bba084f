def setup(world):
    @world.action("shoot")
    def shoot(me):
        me.ammo -= 1
