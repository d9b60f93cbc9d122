"""Stands in for Docker as a plain user meets it: a client that asks a daemon, which here builds with buildah."""

import argparse
import json
import shutil
import socketserver
import threading
from contextlib import contextmanager
from pathlib import Path

from proctor_cli.local.images import builder

_CLIENT = """#!/usr/bin/python3
import json, shutil, socket, sys
with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect({socket!r})
    daemon.sendall(json.dumps(sys.argv[1:]).encode() + b"\\n")
    answer = daemon.makefile("rb")
    if answer.readline() != b"done\\n":
        sys.exit(1)
    shutil.copyfileobj(answer, sys.stdout.buffer)
"""

_parser = argparse.ArgumentParser()
_commands = _parser.add_subparsers(dest="command")
_commands.add_parser("info")
_build = _commands.add_parser("build")
_build.add_argument("--platform", required=True)
_build.add_argument("--tag", dest="image", required=True)
_build.add_argument("context", type=Path)
for _name in ("save", "rmi"):
    _commands.add_parser(_name).add_argument("image")


class _Daemon(socketserver.StreamRequestHandler):
    def handle(self):
        given, server = _parser.parse_args(json.loads(self.rfile.readline())), self.server
        archive = server.folder / "saved.tar"
        archive.unlink(missing_ok=True)
        if given.command == "build":
            name = given.image.rpartition("/")[2].partition(":")[0]
            server.images[given.image] = f"{name}:{builder.content_tag(given.context)}"
            builder.build(server.instance, given.context, server.images[given.image], print, trusted=True)
        elif given.command == "save":
            with builder._turn():
                builder._buildah("push", f"localhost/{server.images[given.image]}", f"docker-archive:{archive}")
        elif given.command == "rmi":
            server.images.pop(given.image, None)
        self.wfile.write(b"done\n")
        if archive.exists():
            with archive.open("rb") as saved:
                shutil.copyfileobj(saved, self.wfile)


@contextmanager
def docker_for(user, cluster, client, folder):
    """Writes the program `client`. Yields the images that the engine has, by their tags."""
    address = client.with_suffix(".sock")
    client.write_text(_CLIENT.format(socket=str(address)))
    client.chmod(0o755)
    with socketserver.UnixStreamServer(str(address), _Daemon) as server:
        shutil.chown(address, user)
        server.instance, server.folder, server.images = cluster.instance, folder, {}
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server.images
        finally:
            server.shutdown()
