"""Everything that clingo answers: model and facts in, tables out."""
