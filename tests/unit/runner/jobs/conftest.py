from tests.support.preparing import git_url, no_proxy, order, prepare, skopeo, store

__all__ = ["git_url", "no_proxy", "order", "prepare", "skopeo", "store"]
