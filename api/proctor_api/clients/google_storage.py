"""Conditional writes to Google Cloud Storage, which accepts If-None-Match on a write and then ignores it.

Its own condition is an x-goog header, and it refuses those beside x-amz ones, which AWS's signature needs. So these
writes carry Google's V4 signature, made with the same HMAC key. All other requests stay as S3's.
"""

import hashlib
import hmac
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from botocore.auth import AUTH_TYPE_MAPS, S3SigV4Auth
from botocore.awsrequest import AWSRequest

# Regional and private endpoints are in this domain too.
_HOSTS = re.compile(r".+\.googleapis\.com\.?")
_SIGNER = "proctor-goog4"
_ALGORITHM = "GOOG4-HMAC-SHA256"


def is_at(endpoint: str) -> bool:
    return bool(_HOSTS.fullmatch(urlsplit(endpoint).hostname or ""))


def translate_conditions(s3: Any) -> None:
    AUTH_TYPE_MAPS[_SIGNER] = _Signer
    s3.meta.events.register_first("choose-signer.s3.PutObject", lambda **_: _SIGNER)


class _Signer(S3SigV4Auth):
    def add_auth(self, request: AWSRequest) -> None:
        if "If-None-Match" not in request.headers or self.credentials is None:
            return super().add_auth(request)
        now = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
        del request.headers["If-None-Match"]
        request.headers["x-goog-if-generation-match"] = "0"
        request.headers["x-goog-date"] = now
        request.headers["x-goog-content-sha256"] = self.payload(request)

        scope = (now[:8], "auto", "storage", "goog4_request")
        text = (_ALGORITHM, now, "/".join(scope), hashlib.sha256(self.canonical_request(request).encode()).hexdigest())
        signature = f"GOOG4{self.credentials.secret_key}".encode()
        for part in (*scope, "\n".join(text)):
            signature = hmac.digest(signature, part.encode(), "sha256")
        request.headers["Authorization"] = (
            f"{_ALGORITHM} Credential={self.credentials.access_key}/{'/'.join(scope)}, "
            f"SignedHeaders={self.signed_headers(self.headers_to_sign(request))}, Signature={signature.hex()}"
        )
        return None
