"""Explicit state graphs and Bellman backups, for the exact solver, the audit and the PAC-MDP agents."""
