from tests.support.preparing import no_proxy, registry, store

__all__ = ["no_proxy", "registry", "store"]
