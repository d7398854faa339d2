PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PACKAGES := batteries crucible engines harness healthcheck invariants

.PHONY: install dev demo test test-models coverage lint reference

install: $(VENV)/.base
dev: $(VENV)/.dev $(addprefix hmas/,$(PACKAGES))

demo: install
	$(BIN)/hmas demo

test: dev
	$(BIN)/pytest -n auto -m 'not models and not slow'

test-models: dev
	$(BIN)/pytest -n auto -m 'slow and not models'
	$(BIN)/pytest -m models

coverage: dev
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest -n auto --ignore tests/engines --ignore tests/releases
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

reference: dev
	$(BIN)/python docs/reference/generate.py

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q $(PACKAGES)
	touch $@ $(VENV)/.base

# mypy and editors cannot follow the package-dir mapping in pyproject.toml.
hmas/%:
	mkdir -p hmas
	ln -s ../$* $@
