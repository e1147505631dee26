"""Results go to standard output, as text or as JSON, and remarks to standard error."""

import json
import math
import sys
from typing import Any


def report(as_json: bool, result: Any, *parts: object) -> None:
    print(json.dumps(_finite(result), indent=2) if as_json else "\n".join(map(str, parts)), flush=True)


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
