"""The kernel that runs ground programs, and the tasks and states built on it."""
