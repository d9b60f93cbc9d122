"""Runs the benchmarks: `python -m tests.bench [NAME...]`. Their figures are merged into build/bench.json."""

import importlib
import json
import sys
from pathlib import Path

# Each is a module of this package with `measure() -> dict`. A key may be nested, or dotted as in `scorer.overFetch`.
BENCHMARKS = [
    "agents",
    "attempts",
    "gateway",
    "report",
    "runner",
    "scorer",
    "scale",
    "stopping",
]
OUTPUT = Path("build/bench.json")


def merge(figures, new):
    for key, value in new.items():
        name, _, rest = key.partition(".")
        if rest or isinstance(value, dict):
            merge(figures.setdefault(name, {}), {rest: value} if rest else value)
        else:
            figures[name] = value
    return figures


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(BENCHMARKS)}.")
    OUTPUT.parent.mkdir(exist_ok=True)
    if not names:
        # After a full run, no figure may be an older one.
        OUTPUT.unlink(missing_ok=True)
    for name in names or BENCHMARKS:
        print(f"Measuring {name}", file=sys.stderr)
        measured = importlib.import_module(f"tests.bench.{name}").measure()
        print(json.dumps(merge({}, measured), indent=1))
        figures = json.loads(OUTPUT.read_text()) if OUTPUT.exists() else {}
        OUTPUT.write_text(json.dumps(merge(figures, measured), indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
