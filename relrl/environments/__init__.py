"""Tasks as Gymnasium environments. Importing this package registers them."""

import gymnasium

from relrl.bundled import TASKS


def _register(name: str, **settings: str) -> None:
    single, vector = f"{__name__}.env:Env", f"{__name__}.vector_env:VectorEnv"
    gymnasium.register(f"relrl/{name}-v0", single, vector_entry_point=vector, kwargs=settings)


_register("Task")
for _name in TASKS:
    _register(_name, task=_name)
