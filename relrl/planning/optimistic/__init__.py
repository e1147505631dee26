"""The model-based agents' planner: a belief that grows from the current state, and is revised as counts come in."""
