from tests.support.preparing import git_url, no_proxy, skopeo

__all__ = ["git_url", "no_proxy", "skopeo"]
