ifeq ($(OS),Windows_NT)
PYTHON ?= python
SCRIPTS := Scripts
else
PYTHON ?= python3
SCRIPTS := bin
endif

BIN := .venv/$(SCRIPTS)
ENVIRONMENT := .venv/.installed
# A system's Python may have no pip of its own, and packing needs none of the test tools.
PIP := build/packing/$(SCRIPTS)/pip
AGNIX_VERSION := 0.59.3
AGNIX := .tools/agnix-$(AGNIX_VERSION)/bin/agnix
# Asks a question, and answers it with this checkout's agents-lsp, shown as a user would type it.
demo_step = printf '\n\043 %s\n$$ agents-lsp %s\n' '$(1)' '$(2)' && "$(CURDIR)/$(BIN)/agents-lsp" $(2)
# Each of these folders has a package-lock.json and the npm scripts `lint` and `test`.
TYPESCRIPT := editors/vscode editors/pi
NODE_MODULES := $(TYPESCRIPT:%=%/node_modules/.installed)
NPM := $(PYTHON) scripts/with_tools.py --node npm
check_python = $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed; name one with PYTHON=...")'
monorepo = $$($(BIN)/python benchmarks/repositories.py $(1))
in_each_package = for folder in $(TYPESCRIPT); do $(NPM) --prefix $$folder $(1) || exit; done

.PHONY: test test-windows test-typescript demo lint lint-python lint-typescript self-check docs vsix e2e guards conformance compare-release fuzz bench-linearity bench bench-history bench-pi bench-render bench-live

test: $(ENVIRONMENT)
	$(BIN)/python -m pytest -q $(OPTIONS)

test-windows: $(ENVIRONMENT)
	$(BIN)/python scripts/under_wine.py $(OPTIONS)

test-typescript: $(NODE_MODULES)
	$(call in_each_package,test)

# It runs in a copy, since an agent started inside this checkout would get our own AGENTS.md too.
demo: $(ENVIRONMENT)
	@copy=$$(mktemp -d) && trap 'rm -r "$$copy"' EXIT && cp -R examples/team "$$copy" && cd "$$copy/team" && \
		$(call demo_step,examples/team has a skill and two scoped rules. What is wrong with them?,check) && \
		$(call demo_step,What is Claude Code told once it opens the billing code?,render --repo-only --for src/billing/tax.ts) && \
		$(call demo_step,Which agent gets which file?,compare --repo-only)

lint: lint-python lint-typescript

lint-python: $(ENVIRONMENT)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	MYPYPATH=server $(BIN)/mypy scripts

lint-typescript: $(NODE_MODULES)
	$(call in_each_package,run lint)

# All but the examples with faults. An `exclude` would hide those from the demo and from editors too.
self-check: $(ENVIRONMENT)
	$(BIN)/agents-lsp check --strict AGENTS.md $(filter-out examples/ examples/shop/ examples/team/,$(wildcard */ examples/*/))

docs: $(ENVIRONMENT)
	$(BIN)/agents-lsp rules --format markdown > docs/rules.md
	$(BIN)/python scripts/config_schema.py > schema/agents-lsp.schema.json

# The extension carries the server's wheel, to set up a copy of its own.
vsix: editors/vscode/node_modules/.installed $(PIP)
	@mkdir -p dist
	@rm -f editors/vscode/dist/*.whl
	$(PIP) wheel --quiet --disable-pip-version-check --no-deps --wheel-dir editors/vscode/dist .
	$(NPM) --prefix editors/vscode run package -- --out ../../dist/agents-lsp.vsix

e2e: $(ENVIRONMENT) vsix
	$(BIN)/python scripts/with_tools.py $(BIN)/python -m pytest -q tests/e2e

guards: $(ENVIRONMENT)
	$(BIN)/python scripts/with_tools.py $(BIN)/python scripts/remove_guards.py $(ONLY)

# Empty versions stand for those that the cases were recorded with.
conformance: $(ENVIRONMENT)
	PYTHONPATH=tests:scripts $(BIN)/python -m conformance.replay \
		--claude '$(CLAUDE_VERSION)' --gemini '$(GEMINI_VERSION)' --codex '$(CODEX_VERSION)' \
		--pi '$(PI_VERSION)' --opencode '$(OPENCODE_VERSION)' --copilot '$(COPILOT_VERSION)' $(OPTIONS)

# OLD is the `agents-lsp` of an earlier release. OPTIONS may name more folders to compare on.
compare-release: $(ENVIRONMENT)
	$(BIN)/python scripts/compare_release.py '$(OLD)' $(BIN)/agents-lsp $(OPTIONS)

# REPOS is a folder of real repositories, whose findings must be those of the revision BASE.
# A missed goal fails the target, but only after everything has been measured.
bench: $(ENVIRONMENT) $(AGNIX)
	@missed=0; \
		$(if $(REPOS),$(BIN)/python benchmarks/real.py $(AGNIX) '$(REPOS)' $(BASE) || missed=1,echo 'REPOS names no folder of real repositories, so none is measured.'); \
		$(BIN)/python benchmarks/check.py $(AGNIX) || missed=1; \
		$(BIN)/python benchmarks/skills.py || missed=1; \
		$(BIN)/python benchmarks/server.py "$(call monorepo,1)" "$(call monorepo,10)" || missed=1; \
		$(BIN)/python benchmarks/typing_load.py || missed=1; \
		$(BIN)/python benchmarks/long_work.py || missed=1; \
		exit $$missed

# Ten minutes a target. The corpus, and each input that fails, stay in .tools/fuzz.
fuzz: $(ENVIRONMENT)
	$(BIN)/python -m pip install -qq --disable-pip-version-check 'atheris>=3,<4'
	for target in refs jsonc positions repairs skills gemini; do \
		$(BIN)/python fuzz/run.py $$target .tools/fuzz -max_total_time=$(or $(FUZZ_SECONDS),600) || exit; done

bench-linearity: $(ENVIRONMENT)
	$(BIN)/python benchmarks/linearity.py

bench-history: $(ENVIRONMENT)
	$(BIN)/python benchmarks/history.py

bench-pi: $(ENVIRONMENT)
	$(BIN)/python scripts/with_tools.py $(BIN)/python benchmarks/pi_package.py

bench-render: $(ENVIRONMENT)
	$(BIN)/python scripts/with_tools.py $(BIN)/python benchmarks/render.py

bench-live: $(ENVIRONMENT)
	PYTHONPATH=tests $(BIN)/python scripts/with_tools.py $(BIN)/python benchmarks/live.py

$(AGNIX): | $(ENVIRONMENT)
	$(BIN)/python -m pip install -qq --disable-pip-version-check --target $(@D:/bin=) agnix==$(AGNIX_VERSION)

%/node_modules/.installed: %/package-lock.json
	$(NPM) --prefix $* ci --no-audit --no-fund
	@touch $@

$(PIP):
	@$(check_python)
	$(PYTHON) -m venv build/packing

$(ENVIRONMENT): pyproject.toml
	@$(check_python)
	@echo 'Installing agents-lsp and its test tools into .venv'
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install -qq --disable-pip-version-check --editable '.[dev]'
	@touch $@
