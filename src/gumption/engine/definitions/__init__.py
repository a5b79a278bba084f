"""The catalog of definitions: reading them, building kinds from them, and reloading them."""
