from tests.support.preparing import git_url, no_proxy, registry

__all__ = ["git_url", "no_proxy", "registry"]
