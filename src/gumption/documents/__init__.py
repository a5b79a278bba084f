"""Readers that parse YAML, JSON, TOML, RON and XML into values with source locations."""
