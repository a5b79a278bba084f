"""BehaviorTree.CPP and Groot files."""
