"""The wording of syntax errors, with hints for the usual slips."""

import re
from collections.abc import Mapping, Set

from relrl.errors import InputError, suggestion
from relrl.parsing.sources import Source
from relrl.parsing.tree import quote
from relrl.wording import listing

_WORD = re.compile(r"[:?@$]?\w[\w.-]{0,99}|\S")
_HEAD = re.compile(r"\(\s*([A-Za-z][\w-]*)\s*$")
_GLUED = re.compile(r"[A-Za-z][\w-]*-\d+$")
_LOOK_BACK = 200
END = "the end of the file"
_TOKEN_WORDS = {
    "$END": END,
    "NAME": "a name",
    "OBJECT": "a name",
    "VARIABLE": "a variable",
    "ENUM": "an enum value",
    "NUMBER": "a number",
    "SIGN": "a number",
    "COMPARATOR": "a comparison",
    "REQUIREMENT": "a requirement",
}
_OPERATORS = {"'<=>'", "'=>'", "'|'", "'^'", "'&'", "'*'", "'/'", "a comparison", "a number"}


def unexpected(source: Source, start: int, expected: Set[str], literals: Mapping[str, str]) -> InputError:
    """`expected` names the tokens that would fit, and `literals` has the text of each keyword and mark."""
    word = _WORD.match(source.text, start)
    found = word[0] if word else source.text[start]
    shown = quote(found) if found.isprintable() else f"the character U+{ord(found):04X}"
    keywords = [literals[name] for name in expected if name in literals]
    hint = suggestion(found, keywords) if found[-1].isalnum() else ""
    # A misspelt keyword of PPDDL is read as a predicate, and the fault shows at its first argument.
    head = _HEAD.search(source.text, max(0, start - _LOOK_BACK), start)
    if head and head[1] not in literals.values() and "VARIABLE" in expected and not found[0].isalpha():
        shown += f" after '{head[1]}'"
        hint = suggestion(head[1], literals.values())
    if found == "." and (glued := _GLUED.search(source.text, max(0, start - _LOOK_BACK), start)):
        hint = f" '{glued[0]}' is one name: for a difference, put spaces around the minus."
    message = f"expected {in_words(expected, literals)}, but found {shown}.{hint}"
    return InputError(message, source.position(start, start + len(found)))


def in_words(expected: Set[str], literals: Mapping[str, str]) -> str:
    words = {f"'{literals[name]}'" if name in literals else _TOKEN_WORDS.get(name) for name in expected}
    if "'if'" in words:
        return "an expression"
    if "'<=>'" in words:
        words = words - _OPERATORS | {"an operator"}
    return listing(sorted(word for word in words if word), "or")
