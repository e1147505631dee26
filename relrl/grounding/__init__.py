"""From a lifted model to a flat, folded program for the simulator."""
