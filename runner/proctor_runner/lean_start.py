"""Makes an attempt's imports cheaper. They are most of a short attempt's CPU time."""

import gc
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

# Few of the objects that an attempt makes are garbage, yet at its own threshold Python would keep looking.
_COLLECT_AFTER_OBJECTS = 50_000
# Harbor imports these functions, and with them all of Jinja, though few attempts have a template to fill.
_DEFERRED = {
    "harbor.utils.templating": ("render_prompt_template",),
    "harbor.trial.simulated_user": (
        *("load_user_persona", "load_user_prompt_template", "render_user_prompt", "validate_user_agent_version_pin"),
    ),
}


@contextmanager
def lean_imports() -> Iterator[None]:
    """For a process that runs one attempt and ends."""
    gc.disable()
    from pydantic import BaseModel

    # An attempt uses few of Harbor's models, whose validators would each be built as it is imported.
    BaseModel.model_config["defer_build"] = True
    for module, functions in _DEFERRED.items():
        sys.modules[module] = ModuleType(module)
        vars(sys.modules[module]).update({name: _imported_when_called(module, name) for name in functions})
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        for module in _DEFERRED:
            del sys.modules[module]
        gc.freeze()
        gc.set_threshold(_COLLECT_AFTER_OBJECTS)
        gc.enable()


def _imported_when_called(module: str, name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(importlib.import_module(module), name)(*arguments, **options)
