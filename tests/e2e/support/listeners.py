"""A web server inside the cluster's network, which remembers what it was asked."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def web_server(cluster, address, folder):
    """Yields a server with `port`, and with `paths`, those that were requested."""
    server = ThreadingHTTPServer((address, 0), partial(_Handler, directory=folder), bind_and_activate=False)
    server.socket.close()
    with cluster.open_socket() as server.socket:
        server.socket.bind((address, 0))
        server.socket.listen()
        server.port, server.paths = server.socket.getsockname()[1], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
