BIN := .venv/bin

.PHONY: setup demo test lint unit e2e bench generate lock
.NOTPARALLEL:

setup:
	@python3 scripts/setup.py

demo: setup
	$(BIN)/python examples/demo/run.py

test: lint unit e2e

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m proctor_api.crds --check

unit: setup
	$(BIN)/pytest tests/unit

e2e: setup
	$(BIN)/pytest tests/e2e

bench: setup
	$(BIN)/python -m tests.bench

generate: setup
	$(BIN)/python -m proctor_api.crds

# Not after setup, which fails while the lock files lack a dependency.
lock:
	@test -x $(BIN)/uv || python3 scripts/setup.py || test -x $(BIN)/uv
	scripts/lock.sh
