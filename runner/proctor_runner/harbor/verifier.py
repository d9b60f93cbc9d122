"""The verifier, and its errors."""

from harbor.models.verifier.result import VerifierResult
from harbor.verifier.verifier import RewardFileEmptyError, RewardFileNotFoundError, Verifier, VerifierOutputParseError
