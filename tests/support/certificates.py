"""TLS for the tests' own servers."""

import ssl
import subprocess


def self_signed(folder, subject):
    """A server's context for `DNS:name` or `IP:address`, and the file with which a client can trust it."""
    pem, key = folder / "cert.pem", folder / "key.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = ["openssl", *options.split(), f"subjectAltName={subject}", "-keyout", key, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    return context, str(pem)
