from tests.support.preparing import git_url, no_proxy, order, prepare, registry, store

__all__ = ["git_url", "no_proxy", "order", "prepare", "registry", "store"]
