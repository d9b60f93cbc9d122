"""Runs in the cluster: serves the demo's scripted models until its Pod ends."""

import signal

from examples.demo.scripted_models import provider

if __name__ == "__main__":
    with provider(host="0.0.0.0", port=8000):
        signal.pause()
