PYTHON ?= python3
BIN := .venv/bin
PLUGINS := $(wildcard examples/plugins/dialogue-*)

.PHONY: run talk test check faults external

# Talk to the example bot.
run: .venv/run.stamp
	@$(BIN)/dialogue run examples/chat.toml

# Talk to it out loud.
talk: .venv/voice.stamp
	@$(BIN)/dialogue run examples/chat.toml --voice

# Lint, types, import directions and tests.
test: check
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile
	set -e; for plugin in $(PLUGINS); do $(BIN)/pytest -q $$plugin; done

check: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The fault suite at full length, with its figures: about half an hour.
faults: .venv/dev.stamp
	$(BIN)/pytest -s -v tests/faults --long

# The tests that download models, or need espeak-ng, Node.js or Chromium.
external: .venv/dev.stamp
	$(BIN)/pytest -m external

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv ..." >&2
	@$(BIN)/pip install -q -c constraints.txt -e . >&2
	@touch $@

.venv/voice.stamp: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv ..." >&2
	@$(BIN)/pip install -q -c constraints.txt -e '.[voice]' >&2
	@touch $@ .venv/run.stamp

.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]' $(addprefix -e ,$(PLUGINS))
	@touch $@ .venv/run.stamp .venv/voice.stamp
