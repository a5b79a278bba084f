"""The expression language: its syntax, its type checker, and the kernel that runs it."""
