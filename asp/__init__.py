"""The answer set programs that clingo runs."""
