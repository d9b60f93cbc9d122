"""A refusal that names the field of the source which is to blame."""

from proctor_api.errors import RefusedError


class SourceError(RefusedError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field  # within the source: `ref`, `path`; empty for the source as a whole
