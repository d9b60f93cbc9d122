"""A store in memory, for unit tests."""

import io
from contextlib import contextmanager

from proctor_api.clients.store import StoreError


class MemoryStore:
    def __init__(self):
        self.objects = {}
        self.down = False

    def _answer(self):
        if self.down:
            raise StoreError("The store is down. Check store.endpoint.")

    def url(self, key):
        return f"s3://memory/{key}"

    def get(self, key, limit=None):
        self._answer()
        data = self.objects.get(key)
        return data and data[:limit]

    def put(self, key, data):
        self._answer()
        self.objects[key] = data

    def create(self, key, data):
        if self.exists(key):
            return False
        self.put(key, data)
        return True

    def exists(self, key):
        return self.get(key) is not None

    def sizes(self, prefix):
        self._answer()
        return [(key, len(data)) for key, data in sorted(self.objects.items()) if key.startswith(prefix)]

    def folders(self, prefix):
        rests = (key.removeprefix(prefix) for key, _ in self.sizes(prefix))
        return sorted({rest.partition("/")[0] for rest in rests if "/" in rest})

    def upload(self, key, path):
        self.put(key, path.read_bytes())

    def download(self, key, path):
        path.write_bytes(self.get(key))

    @contextmanager
    def reading(self, key):
        yield io.BytesIO(self.get(key)).read

    def delete(self, key):
        self._answer()
        self.objects.pop(key, None)
