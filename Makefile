PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint eval docs lock

demo: .venv/.installed
	@$(BIN)/footnote demo

install: .venv/.installed

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

eval: .venv/.installed
	$(BIN)/footnote eval bot/sample --against tests/sample_baseline.json

docs: .venv/.installed
	$(BIN)/python -m bot.settings.manual >docs/settings.md

lock: | $(BIN)/pip
	@test -x $(BIN)/uv || $(BIN)/pip install --quiet uv
	@sh deploy/lock.sh

.venv/.installed: deploy/requirements.txt | $(BIN)/pip
	@sh deploy/install.sh
	@touch $@

.venv/.installed-dev: deploy/requirements-dev.txt .venv/.installed
	@echo "Installing the test and lint tools."
	@$(BIN)/pip install --quiet --requirement deploy/requirements-dev.txt
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Footnote needs Python 3.11 or later. Name one: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
