"""Schedules: brains lowered to tables of steps over sets of rows, and the kernel that runs them."""
