from tests.support.preparing import check, git_url, no_proxy, prepare, registry, store

__all__ = ["check", "git_url", "no_proxy", "prepare", "registry", "store"]
