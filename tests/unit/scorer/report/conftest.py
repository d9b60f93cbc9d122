from tests.support.browser import page, tab

__all__ = ["page", "tab"]
