"""Relational concepts: what a policy can see of any instance of a domain."""
