"""The lifted relational model that both languages become. It is immutable, and knows nothing of the parsers."""
