"""The scripted provider as a program: `python -m scripted.provider --help`."""

import argparse
import json
import signal
from pathlib import Path

from scripted.provider import KEY, Script, ScriptedProvider

parser = argparse.ArgumentParser(description="Serves scripted model replies until it is signalled.")
parser.add_argument("--script", type=Path, help="a JSON file with the fields of Script")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--key", default=KEY, help="the key to demand; empty for none")
parser.add_argument("--model", action="append", help="a model to serve; any if left out")
options = parser.parse_args()

script = Script.from_json_data(json.loads(options.script.read_text())) if options.script else Script()
stop_signals = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals)
with ScriptedProvider(script, key=options.key, models=options.model, host=options.host, port=options.port) as provider:
    print(provider.url, flush=True)
    signal.sigwait(stop_signals)
