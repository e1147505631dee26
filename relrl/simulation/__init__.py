"""The kernel that runs ground programs, and the tasks, states and environments built on it."""
