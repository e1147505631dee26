"""The model-based agents: Rmax, MBIE-EB, BEB, GO and lifted Rmax."""
