"""Text to syntax tree, by one of the grammars in `relrl.grammar`."""

import re
import threading
from functools import cache, partial
from importlib import resources
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken
from lark.lexer import PatternRE, PatternStr, TerminalDef

from relrl import limits
from relrl.parsing.parse_tables import kept_parser
from relrl.parsing.sources import Source
from relrl.parsing.syntax_errors import END, in_words, unexpected
from relrl.parsing.tree import Node

_KEYWORD_PRIORITY = 2
_KEYWORD_END = r"(?!-*\w)"
_LONGEST_RULE = 12

_building = threading.Lock()


def parse_blocks(source: Source, grammar: str, *, ignore_case: bool) -> list[Node]:
    """The top-level blocks of the source."""
    with _building:
        parser = _parser(grammar, ignore_case)
    return parser.parse(source).children


class _Parser:
    def __init__(self, grammar: str, ignore_case: bool) -> None:
        rules = resources.files("relrl.grammar").joinpath(grammar).read_text(encoding="utf-8")
        build = partial(
            Lark,
            rules,
            parser="lalr",
            keep_all_tokens=True,
            maybe_placeholders=False,
            g_regex_flags=re.IGNORECASE if ignore_case else 0,
            edit_terminals=_bound_keyword,
        )
        self._lark = kept_parser(grammar, f"{rules}{ignore_case}{Path(__file__).read_text(encoding='utf-8')}", build)
        self._literals = {x.name: text for x in self._lark.terminals if (text := _literal(x))}

    def parse(self, source: Source) -> Node:
        nesting = limits.NESTING.value
        run = self._lark.parse_interactive(source.text)
        token = None
        try:
            for token in run.iter_parse():
                # So tall a stack proves the tree too deep, long before the text is read to its end.
                if len(run.parser_state.value_stack) > _LONGEST_RULE * nesting:
                    raise limits.NESTING.error("this", _leaf(token, source).position)
            return self._node(run.feed_eof(token), source, nesting)
        except UnexpectedInput as error:
            wanted = run.accepts()
            if isinstance(error, UnexpectedToken) and error.token.type == "$END":
                message = f"expected {in_words(wanted, self._literals)}, but found {END}."
                raise _leaf(error.token if token is None else token, source).error(message) from None
            raise unexpected(source, error.pos_in_stream or 0, wanted, self._literals) from None

    def _node(self, tree: Tree[Token], source: Source, room: int) -> Node:
        """The tree without its literals, which count only towards its span."""
        if room < 0:
            raise limits.NESTING.error("this", _first_token(tree, source).position)
        parts = [
            _leaf(child, source) if isinstance(child, Token) else self._node(child, source, room - 1)
            for child in tree.children
        ]
        start, end = (parts[0].start, parts[-1].end) if parts else (0, 0)
        return Node(str(tree.data), [part for part in parts if part.kind not in self._literals], source, start, end)


_parser = cache(_Parser)


def _bound_keyword(terminal: TerminalDef) -> None:
    """Keeps a keyword from matching the start of a longer word."""
    if isinstance(terminal.pattern, PatternStr) and terminal.pattern.value[-1].isalpha():
        terminal.pattern = PatternRE(re.escape(terminal.pattern.value) + _KEYWORD_END)
        terminal.priority = _KEYWORD_PRIORITY


def _literal(terminal: TerminalDef) -> str | None:
    """The text of a keyword or a punctuation mark."""
    text = terminal.pattern.value
    if text.endswith(_KEYWORD_END):
        return text.removesuffix(_KEYWORD_END).replace("\\", "")
    return text if isinstance(terminal.pattern, PatternStr) else None


def _leaf(token: Token, source: Source) -> Node:
    start = token.start_pos or 0
    return Node(token.type, [], source, start, start + len(token))


def _first_token(tree: Tree[Token], source: Source) -> Node:
    part: Tree[Token] | Token = tree
    while isinstance(part, Tree) and part.children:
        part = part.children[0]
    return _leaf(part, source) if isinstance(part, Token) else Node("", [], source, 0, 0)
