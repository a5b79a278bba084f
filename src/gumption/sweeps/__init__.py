"""Runs a scenario over seeds and parameter values, here or on a cluster, and sums up what was measured."""
