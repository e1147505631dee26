"""RDDL and PPDDL text to a checked model. Nothing later asks which language a task came from."""

from relrl.parsing.languages import parse, problem_names
from relrl.parsing.sources import Source, read

__all__ = ["Source", "parse", "problem_names", "read"]
