"""Makes an attempt's imports cheaper. They are most of a short attempt's CPU time."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from proctor_api.quick_start import quick_imports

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
    for module, functions in _DEFERRED.items():
        sys.modules[module] = ModuleType(module)
        vars(sys.modules[module]).update({name: _imported_when_called(module, name) for name in functions})
    try:
        with quick_imports():
            yield
    finally:
        for module in _DEFERRED:
            del sys.modules[module]


def _imported_when_called(module: str, name: str) -> Callable[..., Any]:
    return lambda *arguments, **options: getattr(importlib.import_module(module), name)(*arguments, **options)
