"""Lark's parse tables, kept as JSON beside the bytecode. Building them would take a sixth of a warm start."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from relrl.errors import InputError
from relrl.outputs import writable_folder, write_text

_FOLDER = Path(__file__).with_name("__pycache__")


def kept_parser(name: str, sources: str, build: Callable[[], lark.Lark]) -> lark.Lark:
    """`sources` is all the text that decides what `build` gives."""
    path, version = _FOLDER / f"{name}.json", hashlib.sha256((lark.__version__ + sources).encode()).hexdigest()
    with suppress(OSError, ValueError, KeyError):
        return lark.Lark.load(json.loads(path.read_bytes(), object_hook=_with_numbered_keys)[version])
    parser = build()
    data, memo = parser.memo_serialize([TerminalDef, Rule])
    data["options"] = {option: value for option, value in data["options"].items() if not callable(value)}
    with suppress(InputError):  # The installation is read-only.
        writable_folder(_FOLDER)
        write_text(path, json.dumps({version: {"data": data, "memo": memo}}))
    return parser


def _with_numbered_keys(table: dict[str, Any]) -> dict[str | int, Any]:
    return {int(key) if key.isdecimal() else key: value for key, value in table.items()}
