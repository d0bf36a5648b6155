PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-faults test-clouds lint install pins

demo: install
	$(BIN)/clinsts dedup examples/notes.jsonl --out out/demo --overwrite

test: install
	$(BIN)/pytest -m "not slow"

test-slow: test-faults test-clouds

test-faults: install
	$(BIN)/pytest -m slow --ignore tests/storage/test_clouds.py

# Apart, since it mostly waits, and so can run beside the others.
test-clouds: install
	$(BIN)/pytest -m slow tests/storage/test_clouds.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable ".[dev]"
	touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# Run after changing the dependencies in pyproject.toml.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt
