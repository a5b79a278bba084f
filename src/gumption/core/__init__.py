"""Columns, entities, events, random numbers, maths, errors and the kernel decorator."""
