"""Signature Version 4, for a request to S3 that has no query."""

import hashlib
import hmac
from collections.abc import Mapping
from datetime import datetime

_ALGORITHM = "AWS4-HMAC-SHA256"


def signed(
    method: str, path: str, headers: Mapping[str, str], *, keys: tuple[str, str], region: str, now: datetime
) -> dict[str, str]:
    """`path` is already quoted. The names of the headers are in lower case, and include host and the body's digest."""
    moment = now.strftime("%Y%m%dT%H%M%SZ")
    headers = dict(sorted({**headers, "x-amz-date": moment}.items()))
    names, scope = ";".join(headers), (moment[:8], region, "s3", "aws4_request")
    lines = (f"{name}:{value}" for name, value in headers.items())
    request = "\n".join([method, path, "", *lines, "", names, headers["x-amz-content-sha256"]])
    statement = "\n".join([_ALGORITHM, moment, "/".join(scope), hashlib.sha256(request.encode()).hexdigest()])
    digest = f"AWS4{keys[1]}".encode()
    for part in (*scope, statement):
        digest = hmac.digest(digest, part.encode(), "sha256")
    credential = "/".join([keys[0], *scope])
    return headers | {
        "authorization": f"{_ALGORITHM} Credential={credential}, SignedHeaders={names}, Signature={digest.hex()}"
    }
