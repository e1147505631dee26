"""Nested JSON values and numpy arrays as one zip file. Reading one runs no code. See docs/saved-agents.md."""

from __future__ import annotations

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from relrl import limits
from relrl.errors import InputError
from relrl.outputs import PathLike, as_path, replacing

FAULTS = (ArithmeticError, AttributeError, LookupError, MemoryError, RuntimeError, TypeError, ValueError)
"""What code may raise on content that it did not expect."""

_CONTENTS = "contents.json"
_ARRAY, _FLOAT = "$array", "$float"
_JSON_GROWTH = 10
"""About how much more room JSON takes once it is parsed."""


def write_archive(path: PathLike, value: Any, approve: Callable[[Any], object] | None = None) -> None:
    """`approve` is given what the new file reads back as. By raising, it keeps that file from taking the path."""
    arrays: dict[str, np.ndarray] = {}
    contents = json.dumps(_encoded(value, arrays), separators=(",", ":")).encode()
    size = _JSON_GROWTH * len(contents) + sum(array.nbytes for array in arrays.values())
    limits.SAVED_MEGABYTES.check(size / 1e6, f"'{path}'")
    with replacing(path) as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(_CONTENTS, "w", force_zip64=True) as member:
                member.write(contents)
            for name, array in arrays.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        if approve:
            approve(_read(file, path))


def read_archive(path: PathLike) -> Any:
    try:
        with as_path(path).open("rb") as file:
            return _read(file, path)
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}.") from None


def _read(file: IO[bytes], path: PathLike) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            members = {member.filename: member for member in archive.infolist()}
            size = members[_CONTENTS].file_size
            unpacked = (_JSON_GROWTH - 1) * size + sum(member.file_size for member in members.values())
            limits.SAVED_MEGABYTES.check(unpacked / 1e6, f"'{path}', unpacked,")
            with _opened(archive, members.pop(_CONTENTS)) as contents:
                return json.loads(contents.read(size), object_hook=partial(_decoded, archive, members))
    except (*FAULTS, EOFError, OSError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, error) from None


def damaged(path: PathLike, cause: Exception) -> InputError:
    reason = f"it lacks {cause}" if isinstance(cause, KeyError) else str(cause).rstrip(".") or type(cause).__name__
    return InputError(f"'{path}' is damaged, or relrl did not write it: {reason}.")


def _encoded(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case np.ndarray() if not value.dtype.hasobject:
            arrays[name := f"{len(arrays)}.npy"] = value
            return {_ARRAY: name}
        case np.bool_() | np.integer():
            return value.item()
        case float() | np.floating():
            return float(value) if math.isfinite(value) else {_FLOAT: str(value)}
        case None | int() | str():
            return value
        case list() | tuple():
            return [_encoded(item, arrays) for item in value]
        case Mapping() if all(isinstance(key, str) and key not in (_ARRAY, _FLOAT) for key in value):
            return {key: _encoded(item, arrays) for key, item in value.items()}
    raise InputError(
        f"cannot save this {type(value).__name__}: only numbers, text, plain arrays, lists and dicts keyed by text."
    )


def _decoded(archive: zipfile.ZipFile, unread: dict[str, zipfile.ZipInfo], fields: dict[str, Any]) -> Any:
    if _FLOAT in fields:
        return float(fields[_FLOAT])
    if _ARRAY not in fields:
        return fields
    with _opened(archive, unread.pop(fields[_ARRAY])) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is tested only at the member's end.
        if member.read(1) or not array.itemsize:
            raise ValueError("an array does not match its header")
    return array


def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> AbstractContextManager[IO[bytes]]:
    """zipfile bounds what it unpacks at a time only for these two methods."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is compressed by an unknown method")
    return archive.open(member)
