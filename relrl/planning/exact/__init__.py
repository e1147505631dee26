"""Solving a task whose states can be listed: their graph, and its optimal values."""
