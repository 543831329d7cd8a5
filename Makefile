# Needs only Python 3.11+, make and git. Everything is installed under .tools/ and .venv/.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
UV := .tools/uv/$(BIN)/uv
VENV := .venv/$(BIN)
CLIENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @github/copilot@1.0.102 @google/gemini-cli@0.72.0

.PHONY: run test lint generate client test-live bench

run: .venv/.ready
	$(VENV)/efm pipeline
	$(VENV)/efm search --limit 3 "can a merge bring a deprecated entry back?"

test: lint
	$(VENV)/pytest -q -n auto $(TESTS)

lint: .venv/.ready
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(VENV)/lint-imports

# Rewrites the JSON Schemas and the reference pages from the code.
generate: .venv/.ready
	$(VENV)/python -m tools.generate

# The real clients, for tests/client: 1 GB. Needs npm; those tests are skipped without them.
client:
	npm install --no-save --no-audit --no-fund --prefix .tools $(CLIENTS)

# Needs `ollama` on PATH. Starts its own server on a free loopback port.
test-live: .venv/.ready
	$(VENV)/pytest -m live tests/providers

bench: .venv/.ready
	$(VENV)/python -m benchmarks $(BENCH)

.venv/.ready: pyproject.toml uv.lock
	test -x $(UV) || { $(PYTHON) -m venv .tools/uv && .tools/uv/$(BIN)/python -m pip install --quiet uv; }
	$(UV) sync --quiet --locked --all-extras --no-extra local --compile-bytecode --python $(PYTHON)
	touch $@
