PYTHON ?= python3

BIN := .venv/bin
ENVIRONMENT := .venv/.installed
# Runs a command with this checkout's agents-lsp, and shows it as a user would type it.
as_user = echo '$$ $(1)'; PATH="$(CURDIR)/$(BIN):$$PATH" $(1)

.PHONY: test demo lint docs e2e

test: $(ENVIRONMENT)
	$(BIN)/python -m pytest -q

# The example has faults on purpose, so `check` exits with 1.
demo: $(ENVIRONMENT)
	@$(call as_user,agents-lsp check examples/shop) || test $$? -eq 1
	@echo
	@$(call as_user,agents-lsp render examples/shop --repo-only)

lint: $(ENVIRONMENT)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy scripts

docs: $(ENVIRONMENT)
	$(BIN)/agents-lsp rules --format markdown > docs/rules.md

e2e: $(ENVIRONMENT)
	$(BIN)/python scripts/with_tools.py $(BIN)/python -m pytest -q tests/e2e

$(ENVIRONMENT): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one with PYTHON=...")'
	@echo 'Installing agents-lsp and its test tools into .venv'
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install -qq --disable-pip-version-check --editable '.[dev]'
	@touch $@
