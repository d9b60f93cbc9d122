from tests.support.preparing import order

__all__ = ["order"]
