"""Importers that translate other tools' files into native definitions, which are then read like any other."""
