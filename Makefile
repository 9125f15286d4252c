PYTHON ?= python3
# Extra flags for uv, such as --torch-backend cpu to leave out the CUDA libraries.
UV_FLAGS ?=
BIN := .venv/bin
# Programs that the slow checks need, unless they are on PATH already.
TOOLS := $(CURDIR)/build/tools
PORT ?= 8080
# Such as: --only ingest,forecaster --data DIR
BENCH_FLAGS ?=

.PHONY: install demo airflow cluster test test-slow test-kill tools bench lint lock java

install: .venv/installed

java:
	@command -v "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" >/dev/null || \
	  { echo "Keelwatch needs Java 25 or newer: install a JDK, or set JAVA_HOME." >&2; exit 1; }

.venv/installed: requirements.lock pyproject.toml | java
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.0
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(UV_FLAGS) \
	  --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	$(BIN)/keelwatch jars >/dev/null
	touch $@

demo: install
	@$(BIN)/keelwatch demo

# No new files reach the demo fleet, so a scheduled night would only mark its ships as silent.
airflow: demo
	@KEELWATCH_NIGHTLY_SCHEDULE=none $(BIN)/python infra/local_airflow.py --port $(PORT)

cluster: install
	@$(BIN)/python infra/local_cluster.py

test: install
	$(BIN)/pytest

test-slow: install
	PATH="$$PATH:$(TOOLS)/bin" $(BIN)/pytest tests/slow --durations=10

test-kill: install
	KEELWATCH_KILL_EVERY=1 $(BIN)/pytest tests/slow/test_kill.py --capture=no

tools:
	micromamba create --quiet --yes --prefix "$(TOOLS)" --channel conda-forge \
	  seaweedfs docker-compose shellcheck
	npm install --silent --global --prefix "$(TOOLS)" dockerfile-utils@0.16.3

bench: install
	$(BIN)/python benchmarks/run_all.py $(BENCH_FLAGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.14 --all-extras \
	  --no-header --no-annotate pyproject.toml --output-file requirements.lock
