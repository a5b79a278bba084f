"""The calls of `World`, a topic to a file. It inherits them all."""
