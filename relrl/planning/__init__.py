"""Planning on listed states: `exact` for `solve`, `optimistic` for the PAC-MDP agents, and the audit, with both."""
