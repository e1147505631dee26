"""Output files, which are checked before the work and written all at once."""

from __future__ import annotations

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from relrl.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"expected a path, but got {path!r}.")
    return Path(path)


def require_writable(path: PathLike, overwrite: bool = True) -> None:
    """Fails now rather than after the work, and leaves nothing behind."""
    with _reporting(path):
        target = _target(path)
        if target.exists() and not overwrite:
            raise InputError(f"'{path}' exists already. Choose another name, or ask to overwrite it.")
        tempfile.TemporaryFile(dir=target.parent).close()


def writable_folder(path: PathLike) -> Path:
    with _reporting(path):
        (folder := as_path(path)).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    return folder


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is complete. A crash leaves whatever was there before."""
    with _reporting(path):
        target = _target(path)
        draft = target.with_name(f".relrl-{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> Path:
    with replacing(path) as file:
        file.write(text.encode())
    return Path(path)


def _target(path: PathLike) -> Path:
    target = Path(os.path.realpath(as_path(path)))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write '{path}': it is {'a folder' if target.is_dir() else 'not a regular file'}.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write '{path}': it is read-only.")
    return target


@contextmanager
def _reporting(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write '{path}': {error.strerror or error}.") from None
