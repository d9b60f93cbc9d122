"""The gateway's own answers."""

from aiohttp import web

from proctor_api.evidence.metering import Failure

_TYPES = {
    401: ("authentication_error", "UNAUTHENTICATED"),
    402: ("billing_error", "FAILED_PRECONDITION"),
    403: ("permission_error", "PERMISSION_DENIED"),
    404: ("not_found_error", "NOT_FOUND"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
    502: ("api_error", "UNAVAILABLE"),
}


class RefusalError(Exception):
    """The request is not forwarded."""

    def __init__(self, status: int, message: str, failure: Failure = Failure.NOT_FORWARDED) -> None:
        super().__init__(message)
        self.status = status
        self.failure = failure


def error_response(status: int, message: str) -> web.Response:
    """In a shape that the Anthropic, OpenAI and Google clients all read."""
    type_, google_status = _TYPES.get(status, ("invalid_request_error", "INVALID_ARGUMENT"))
    error = {"type": type_, "message": f"Proctor's gateway: {message}", "code": status, "status": google_status}
    return web.json_response({"type": "error", "error": error}, status=status)
