"""Readers that turn YAML, JSON, TOML and RON into values that remember where they were written."""
