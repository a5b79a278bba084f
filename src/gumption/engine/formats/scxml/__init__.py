"""SCXML charts, with a data model of numbers, booleans and texts."""
