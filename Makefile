# `make demo` and `make test` each build their own virtual environment. PYTHON must be 3.11+.
PYTHON ?= python3
# Packages are installed uncompiled, and the tests start many processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint tables

demo: .venv/installed
	.venv/bin/comm-envs demo

test: .venv-dev/installed
	.venv-dev/bin/pytest --numprocesses auto --dist worksteal

lint: .venv-dev/installed
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy

tables: .venv-dev/installed
	.venv-dev/bin/python docs/tables.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile --editable .
	touch $@

.venv-dev/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install --quiet --no-compile --editable '.[dev]'
	touch $@
