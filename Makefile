PYTHON ?= python3
BIN := .venv/bin
export DO_NOT_TRACK := 1

.PHONY: demo test lint integration

demo: .venv/.user
	@$(BIN)/datalineage demo

test: .venv/.dev
	$(BIN)/pytest -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs PostgreSQL's server programs. dbt gets its own environment, since it pins what we also use.
integration: .venv/.dev .venv/dbt/.ready
	DBT=$(CURDIR)/.venv/dbt/bin/dbt $(BIN)/pytest -q -m integration

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.user: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt -e '.[all,dev]'
	@touch $@ .venv/.user

# dbt-core 1.12 downloads a wheel from GitHub as it installs, which fails behind a package mirror.
.venv/dbt/.ready: | $(BIN)/python
	$(PYTHON) -m venv .venv/dbt
	.venv/dbt/bin/python -m pip install -q --disable-pip-version-check 'dbt-core>=1.11,<1.12' 'dbt-duckdb>=1.12,<1.13'
	@touch $@
