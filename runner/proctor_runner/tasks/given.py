"""What a suite gives a task, in place of the host's environment from which Harbor fills `${NAME}`."""

import re
from dataclasses import dataclass
from typing import Self

from proctor_api.resources.suite import MODEL_VARIABLES, Benchmark, VerifierSettings

PROTOCOL_OF = {name: protocol for protocol, groups in MODEL_VARIABLES.items() for names in groups for name in names}
SECRET_REMEDY = "Give it in the benchmark's secrets"


def is_named_like_a_secret(name: str) -> bool:
    """Stricter than Harbor's own test, which AUTHOR and TOKENIZERS_PARALLELISM pass."""
    return bool(re.search(r"(KEY|SECRET|TOKEN|PASSWORD|CREDENTIALS?|AUTH)(_|$)", name, re.IGNORECASE))


@dataclass(frozen=True)
class Given:
    verifier: VerifierSettings | None = None
    secrets: frozenset[str] = frozenset()
    # For a task that has no suite yet: the secrets that it asks for, which it is taken to get.
    assumed: set[str] | None = None

    @classmethod
    def by(cls, benchmark: Benchmark) -> Self:
        return cls(benchmark.verifier, frozenset(secret.name for secret in benchmark.secrets))

    @classmethod
    def by_any_suite(cls) -> Self:
        """Whichever model a task's verifier asks for, and whichever secrets."""
        return cls(VerifierSettings(env=dict.fromkeys(PROTOCOL_OF, "")), assumed=set())

    def supplies(self, name: str) -> bool:
        """For a variable that the task cannot do without."""
        if self.assumed is not None and is_named_like_a_secret(name):
            self.assumed.add(name)
            return True
        return name in self.secrets


NOTHING = Given()
