"""Output files, which are checked before the work and written all at once."""

from __future__ import annotations

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from relrl.errors import ArgumentError, InputError

PathLike: TypeAlias = str | os.PathLike[str]

OVERWRITE_ADVICE = "give overwrite=True.", "add --overwrite."
_OPEN_FILES = Path("/proc/self/fd")


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"expected a path, but got {path!r}.")
    return Path(path)


def require_writable(path: PathLike, overwrite: bool = True) -> None:
    """Fails now rather than after the work, and leaves nothing behind."""
    with _reporting(path):
        target = _target(path)
        if target.exists() and not overwrite:
            raise ArgumentError(f"'{path}' exists already. Choose another name, or", *OVERWRITE_ADVICE)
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
            with _drafting(draft) as file:
                if target.exists():
                    os.chmod(file.fileno(), target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _drafting(draft: Path) -> Iterator[BinaryIO]:
    """Where the system allows, the file has no name until it is complete, so that even a kill leaves no litter."""
    try:
        unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_RDWR, 0o666) if _OPEN_FILES.is_dir() else None
    except OSError:
        unnamed = None
    with draft.open("x+b") if unnamed is None else os.fdopen(unnamed, "w+b") as file:
        yield file
        if unnamed is not None:
            # Python follows the link only if it is given a folder's descriptor, which an absolute path then ignores.
            os.link(_OPEN_FILES / str(unnamed), draft, src_dir_fd=unnamed)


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
