"""The nodes that steer a body."""
