"""How much a source and a task may hold. The manual states the same figures."""

GIB = 1 << 30

SOURCE_BYTES = 8 * GIB
SOURCE_FILES = 500_000
FOLDER_DEPTH = 100
TASK_BYTES = 1 * GIB
TASK_FILES = 50_000
SERVICES = 16
BUILD_BASES = 32
IMAGE_DOCUMENT_BYTES = 8 << 20  # an index, a manifest or a configuration
# A run's plan lists every task, and each attempt reads the plan.
BENCHMARK_TASKS = 5_000

FETCH_SECONDS = 1800
