"""RDDL and PPDDL text to a checked model. Nothing later asks which language a task came from."""

from relrl.parsing.languages import Document, translate
from relrl.parsing.sources import Source, read

__all__ = ["Document", "Source", "read", "translate"]
