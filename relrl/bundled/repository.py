"""The problems of the rddlrepository package, where it is installed, by the names that pyRDDLGym gives them."""

import ast
import importlib.util
from functools import cache
from pathlib import Path

from relrl.errors import InputError


@cache
def folders() -> dict[str, Path]:
    """Read from the archive, because the package's own manager writes an index into its installation."""
    package = importlib.util.find_spec("rddlrepository")
    archive = Path(package.origin).parent / "archive" if package and package.origin else None
    found = {}
    for folder in (domain.parent for domain in archive.rglob("domain.rddl")) if archive else ():
        if info := _info(folder / "__init__.py"):
            found["_".join(filter(None, [info["name"], info["context"]]))] = folder
    return dict(sorted(found.items()))


def instances(name: str) -> list[str]:
    numbers = (path.stem.removeprefix("instance") for path in folders()[name].glob("instance*.rddl"))
    return sorted(numbers, key=lambda number: (len(number), number))


def files(name: str, instance: str | None) -> list[Path]:
    """The domain, and an instance: by default the first."""
    known = instances(name)
    if instance is not None and instance not in known:
        raise InputError(f"{name} has no instance '{instance}'. It has {', '.join(known)}.")
    return [folders()[name] / "domain.rddl", folders()[name] / f"instance{instance or known[0]}.rddl"]


def _info(module: Path) -> dict[str, str] | None:
    for statement in ast.parse(module.read_bytes()).body if module.is_file() else ():
        match statement:
            case ast.Assign([ast.Name("info")], value):
                return ast.literal_eval(value)
    return None
