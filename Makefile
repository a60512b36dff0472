PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests start the command hundreds of times, and without bytecode each start compiles the whole package.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo broker test test-all test-fast test-lowest lint chaos bench install install-dev lock

demo: install  ## ARGS=--keep-running leaves it up
	$(BIN)/trace-classifier demo $(ARGS)

broker: install
	$(BIN)/python -m classifier.broker $(ARGS)

# More processes than cores, since the server tests mostly wait.
PYTEST := $(BIN)/python -m pytest -n 4 --dist loadfile --no-loadscope-reorder
test: install-dev
	$(PYTEST) $(ARGS)

test-all: install-dev  ## with the whole sweeps, the fault runs and the package builds
	$(PYTEST) -m "" $(ARGS)

test-fast: install-dev  ## needs no server, and leaves out the slow tests
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not server and not slow and not full" $(ARGS)

# Tests that between them use every dependency, run with each at the lowest version that pyproject.toml allows.
LOWEST := $(VENV)/lowest
LOWEST_TESTS := tests/packaging/test_imports.py tests/config tests/files tests/cli tests/compatibility \
	tests/decode/test_whole_runs.py tests/decode/test_protobuf.py tests/dialects/test_conventions.py \
	tests/rubric/loading/test_loading.py tests/rubric/language/test_language.py tests/analysis/test_report.py \
	tests/monitoring/web/test_http.py tests/commands/local/test_receiver.py tests/test_exporter.py
test-lowest: install-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: -r pyproject.toml --extra demo --extra grpc
	$(BIN)/uv pip install --quiet --python $(LOWEST) --no-deps --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) --compile-bytecode pytest pytest-timeout hypothesis psutil
	$(LOWEST)/bin/python -m pytest -q $(LOWEST_TESTS) $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

chaos: install-dev
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/.bench  ## ARGS="captures --scale 0.1" runs one row, at a tenth of its size
	$(BIN)/python -m tests.bench $(ARGS)

install: $(VENV)/.runtime
install-dev: $(VENV)/.dev

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Python 3.11 or newer is needed: run make with PYTHON=/path/to/python3.11"; exit 2; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: requirements-demo.lock pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes -r requirements-demo.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	@touch $@

$(VENV)/.dev: requirements-dev.lock $(VENV)/.runtime
	$(BIN)/python -m pip install --quiet --require-hashes -r requirements-dev.lock
	@touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	@touch $@

# requirements.lock is what the image installs. The demo's lock adds to it, and the developers' adds to that.
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
lock:  ## needs uv
	$(LOCK) pyproject.toml -o requirements.lock
	$(LOCK) pyproject.toml --extra demo -c requirements.lock -o requirements-demo.lock
	$(LOCK) pyproject.toml --extra demo --extra dev -c requirements-demo.lock -o requirements-dev.lock
