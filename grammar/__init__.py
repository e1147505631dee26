"""The Lark grammars of RDDL and PPDDL."""
