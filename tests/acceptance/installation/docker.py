"""Stands in for `docker build` and `docker push`, with the local cluster's buildah and base image."""

import argparse
import os
from pathlib import Path

from proctor_cli.local.images import builder
from proctor_cli.local.instance import Instance

parser = argparse.ArgumentParser()
commands = parser.add_subparsers(dest="command")
build = commands.add_parser("build")
build.add_argument("--platform", required=True)
build.add_argument("--tag", dest="image", required=True)
build.add_argument("context", type=Path)
commands.add_parser("push").add_argument("image")
given = parser.parse_args()

instance = Instance(os.environ["DOCKER_CLUSTER"])
published = given.image.removeprefix(f"{instance.registry}/")
note = Path(os.environ["DOCKER_NOTES"], published.replace("/", "_"))
if given.command == "build":
    note.write_text(f"{published.rpartition(':')[0]}:{builder.content_tag(given.context)}")
    builder.build(instance, given.context.resolve(), note.read_text(), print, trusted=True)
else:
    builder.push(instance, note.read_text(), published)
