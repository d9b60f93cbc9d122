"""The client of Harbor's hub."""

from harbor.db.client import RegistryDB
from harbor.models.task.id import PackageTaskId
from harbor.registry.client.base import UnavailableDatasetTasksError
from harbor.registry.client.package import PackageDatasetClient
from harbor.storage.supabase import SupabaseStorage
