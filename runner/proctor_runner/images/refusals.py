"""How a registry can say no, each with its remedy."""

from proctor_api.errors import ProctorError, RefusedError, shorten

_LONGEST_WAIT_SECONDS = 24 * 3600


class RegistryError(RefusedError):
    remedy = "Check that the cluster can reach the registry, or map it to a mirror in imageRewrites."

    def __init__(self, complaint: str) -> None:
        self.complaint = shorten(" ".join(complaint.split()), 500).rstrip(".")
        super().__init__(f"{self.complaint}. {self.remedy}")


class MissingImageError(RegistryError):
    remedy = "Push the image, or correct its name or imageRewrites."


class DeniedError(RegistryError):
    remedy = "Check its name, and give credentials in imagePullSecrets."


class UntrustedError(RegistryError):
    remedy = "Give the chart the registry's CA in caConfigMap, or list the registry in registry.insecure."


class RateLimitedError(ProctorError):
    """Nobody's fault, so it is no refusal: the work goes on later."""

    def __init__(self, registry: str, seconds: float | None) -> None:
        super().__init__(
            f"{registry} limits the rate of requests. "
            "A login in imagePullSecrets, or a mirror in imageRewrites, may avoid that."
        )
        self.seconds = None if seconds is None else min(seconds, _LONGEST_WAIT_SECONDS)
        self.progress = ""
