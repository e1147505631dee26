PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint stress benchmark

demo: .venv/installed
	$(BIN)/relrl train recon-3:1 recon-3:2 recon-3:3 --agent policy --episodes 20000 --test recon-6 --beside first-order

# numba checks no array bounds unless it is told to.
test: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -n auto

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The long forms of tests/stress.
stress: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m tests.stress.agents
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m tests.stress.fuzz
	$(BIN)/python -m tests.stress.extremes
	$(BIN)/python -m tests.stress.kills

benchmark: .venv/installed-benchmark
	$(BIN)/python benchmarks/everything.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
