from tests.support.preparing import check, git_url, no_proxy, prepare, skopeo, store

__all__ = ["check", "git_url", "no_proxy", "prepare", "skopeo", "store"]
