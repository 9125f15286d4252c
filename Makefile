PYTHON ?= python3
# Extra flags for uv, such as --torch-backend cpu to leave out the CUDA libraries.
UV_FLAGS ?=
BIN := .venv/bin
# Programs that the slow checks need, unless they are on PATH already.
TOOLS := $(CURDIR)/build/tools
PORT ?= 8080
# Such as: --only ingest,forecaster --data DIR
BENCH_FLAGS ?=
# Started outside the checkout, where pyenv does not insist on the Python of .python-version.
INSTALL = cd / && $(PYTHON) "$(CURDIR)/infra/install.py" $(UV_FLAGS)

.PHONY: install install-tests demo airflow cluster test test-slow test-kill test-histories tools bench lint lock
.NOTPARALLEL:

install:
	@$(INSTALL)

install-tests:
	@$(INSTALL) --browser

demo: install
	@$(BIN)/keelwatch demo

# No new files reach the demo fleet, so a scheduled night would only mark its ships as silent.
airflow: demo
	@KEELWATCH_NIGHTLY_SCHEDULE=none $(BIN)/python infra/local_airflow.py --port $(PORT)

cluster: install
	@$(BIN)/python infra/local_cluster.py

test: install-tests
	$(BIN)/pytest

test-slow: install-tests
	PATH="$$PATH:$(TOOLS)/bin" $(BIN)/pytest tests/slow --durations=10

test-kill: install
	KEELWATCH_KILL_EVERY=1 $(BIN)/pytest tests/slow/test_kill.py --capture=no

test-histories: install
	$(BIN)/pytest tests/slow/many_histories.py --capture=no

tools:
	micromamba create --quiet --yes --prefix "$(TOOLS)" --channel conda-forge \
	  seaweedfs docker-compose shellcheck
	npm install --silent --global --prefix "$(TOOLS)" dockerfile-utils@0.16.3

bench: install-tests
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python benchmarks/run_all.py $(BENCH_FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.14 --all-extras \
	  --no-header --no-annotate pyproject.toml --output-file requirements.lock
