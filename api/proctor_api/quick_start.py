"""For a process that does one piece of work and ends, and whose imports are much of its CPU time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Few of the objects that it makes are garbage, yet at its own threshold Python would keep looking.
_COLLECT_AFTER_OBJECTS = 50_000


@contextmanager
def quick_imports() -> Iterator[None]:
    gc.disable()
    from pydantic import BaseModel

    # It uses few of the models, whose validators would each be built as it is imported.
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.set_threshold(_COLLECT_AFTER_OBJECTS)
        gc.enable()
