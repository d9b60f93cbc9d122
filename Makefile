BIN := .venv/bin

.PHONY: setup demo try untry test lint unit e2e acceptance chaos lint-then-unit bench generate lock
MAKEFLAGS += --no-print-directory
# The tests start Python hundreds of times, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

setup:
	@python3 scripts/setup.py

demo: setup
	$(BIN)/python -m examples.demo.run

# The same demo, in the cluster of your current context. ARGS=--help lists the options.
try untry: setup
	@$(BIN)/python -m examples.demo.run $@ $(ARGS)

# On a fresh machine the cluster takes minutes to come up, so the quick checks run meanwhile.
test: setup
	@$(MAKE) --jobs=2 --output-sync=target lint-then-unit e2e

lint-then-unit: lint
	@$(MAKE) unit

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m proctor_api.resources.crds --check
	$(BIN)/python -m scripts.field_reference --check

unit: setup
	$(BIN)/pytest tests/unit

# The + lets its output through as it comes.
e2e: setup
	+$(BIN)/python scripts/side_by_side.py tests/e2e

acceptance: setup
	$(BIN)/python scripts/side_by_side.py tests/acceptance

chaos: setup
	$(BIN)/python -m tests.chaos

bench: setup
	$(BIN)/python -m tests.bench

generate: setup
	$(BIN)/python -m proctor_api.resources.crds
	$(BIN)/python -m scripts.field_reference

# Not after setup, which fails while the lock files lack a dependency.
lock:
	@test -x $(BIN)/uv || python3 scripts/setup.py || test -x $(BIN)/uv
	scripts/lock.sh
