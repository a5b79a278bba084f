# Each target sets up what it needs in .venv. ARGS goes to the tool: make demo ARGS="--ticks 100"
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test bench lint

demo: .venv/.installed
	@$(BIN)/python -m gumption demo $(ARGS)

test: .venv/.installed-dev .venv/.second
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 $(ARGS)

bench: .venv/.installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# pip is the last thing that venv writes, so a set-up that was cut short is done again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Gumption needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) ".[$*]"
	@touch $@ .venv/.installed

# The golden checksums are also checked on another version of Python, where there is one.
.venv/.second: pyproject.toml | $(BIN)/pip
	$(BIN)/python tests/golden/second_python.py
	@touch $@
