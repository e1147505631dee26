"""Base features, their evaluation under substitutions, and the iFDD+ lattice."""
