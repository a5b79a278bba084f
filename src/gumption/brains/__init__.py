"""The node protocol, and every kind of node."""
