"""Names the branch of a tree that runs, from the columns in which nodes keep their running child."""

from __future__ import annotations

from gumption.brains.node import Node
from gumption.native.arrays import Floats


def branch_columns(root: Node) -> list[int]:
    """Agents that agree on these run the same branch."""
    return [column for node in root.walk() for column, _ in _pointers(node)]


def running_branch(node: Node, cells: Floats, name: str = "", is_running: bool = False) -> str:
    """The innermost `name` on the way to the running leaf, or else that leaf's label. Empty if none is known."""
    name = (node.context.spec and node.context.spec["name"]) or name
    children = [child for child in node.children if child.may_run]
    if pointers := _pointers(node):
        ids = {labels[int(cells[column]) - 1] for column, labels in pointers if cells[column]}
        children, is_running = [child for child in children if child.id in ids], is_running or bool(ids)
    elif len(children) > 1:  # They run side by side, and some may have finished.
        return " + ".join(filter(None, (running_branch(child, cells) for child in children))) or (
            (name or node.label) if is_running else ""
        )
    if children:
        return running_branch(children[0], cells, name, is_running)
    return (name or node.label) if is_running else ""


def _pointers(node: Node) -> list[tuple[int, tuple[str, ...]]]:
    if not (ids := {child.id for child in node.children}):
        return []
    return [
        (number, column.labels)
        for number, column in enumerate(node.table.layout.columns)
        if column.labels
        and column.name.rpartition(".")[0] == f"@{node.id}"
        and ids.intersection(column.labels)
    ]
