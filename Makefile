# Needs only Python 3.11 or later. Every target first makes .venv from the pinned versions.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint reference

demo: .venv/.llmplan
	$(BIN)/llmplan cost examples/speeches.csv --prompt examples/codebook.txt \
	  --output-tokens 50 --runs 3 --date 2026-12-25 \
	  -m gpt-5.4-mini,gpt-5.4,claude-haiku-4-5,claude-sonnet-5-5

test: .venv/.extras
	$(BIN)/python -m pytest --numprocesses auto

lint: .venv/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/.llmplan
	$(BIN)/python scripts/build_reference.py
	$(BIN)/python scripts/build_stub.py

.venv/.llmplan: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

# The tests also need the development tools, Dask and PyTorch.
.venv/.extras: .venv/.llmplan
	$(INSTALL) ".[dev,cluster,probe]"
	@touch $@
