"""Tries logins as a node does: those of the pull Secrets that cover an image, and then the cloud's identity."""

from collections.abc import Callable, Iterable

from proctor_runner.images import identities, pull_secrets
from proctor_runner.images.identities import NoIdentityError
from proctor_runner.images.pull_secrets import Entry, Login
from proctor_runner.images.references import Reference
from proctor_runner.images.refusals import DeniedError, MissingImageError


class Keyring:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(entries)
        self._accepted: set[tuple[str, Login | None]] = set()
        # By registry.
        self._lent: dict[str, Login] = {}
        self._without_identity: dict[str, str] = {}

    def try_each[T](self, reference: Reference, attempt: Callable[[Login | None], T]) -> T:
        registry = reference.registry
        logins: list[Login | None] = [*pull_secrets.logins_for(reference, self._entries)] or [None]
        logins += [self._lent[registry]] if registry in self._lent else []
        missing, denied = None, ""
        # A wrong password that is sent for every image gets its account locked.
        for login in sorted(logins, key=lambda login: (registry, login) not in self._accepted):
            try:
                result = attempt(login)
            except MissingImageError as error:
                missing = error  # or hidden from this login
            except DeniedError as error:
                denied = error.complaint
            else:
                self._accepted.add((registry, login))
                return result
        if missing:
            raise missing
        return self._by_identity(registry, attempt, denied)

    def _by_identity[T](self, registry: str, attempt: Callable[[Login], T], denied: str) -> T:
        """Always with a new token, since the last one may have expired."""
        if (cloud := identities.cloud_of(registry)) is None:
            raise DeniedError(denied)
        needs = f"The chart's runner service account needs {cloud.needs}"
        if registry not in self._without_identity:
            try:
                login = self._lent[registry] = cloud.login(registry)
                self._accepted.add((registry, login))
                return attempt(login)
            except NoIdentityError as error:
                self._without_identity[registry] = str(error).rstrip(".")[:200]
            except DeniedError as error:
                raise DeniedError(f"{error.complaint[:200]}, also for the Pod's cloud identity. {needs}") from None
        cause = self._without_identity[registry]
        raise DeniedError(f"{denied[:100]}, and the Pod got no cloud identity ({cause}). {needs}")
