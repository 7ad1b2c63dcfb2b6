PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell getconf _NPROCESSORS_ONLN)

# The adapter that `make train` writes. Another language's starts from the English one, which follows it.
PACK := en
ENGLISH_ADAPTER := models/artefacts/decider-lora.safetensors
ADAPTERS = $(if $(filter-out en,$(PACK)),models/artefacts/decider-lora-$(PACK).safetensors) $(ENGLISH_ADAPTER)

.PHONY: run daily install test lint check eval eval-en eval-fr bench train demo

run: .venv/installed  ## Serve the demo agency on localhost
	$(BIN)/onrecord serve $(ARGS)

daily: .venv/installed  ## Take one call in a Daily room: ROOM=URL, or a new room from DAILY_API_KEY
	$(BIN)/onrecord serve --daily $(or $(ROOM),new) $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check: lint test eval

eval: eval-en eval-fr  ## The release gate

eval-en: .venv/installed
	$(BIN)/onrecord audit
	$(BIN)/onrecord eval
	$(BIN)/onrecord eval --agent examples/subscriptions

eval-fr: .venv/installed
	$(BIN)/onrecord audit --agent examples/agence
	$(BIN)/onrecord eval --agent examples/agence

bench: .venv/installed
	$(BIN)/onrecord bench $(ARGS)

demo: .venv/installed  ## Rebuild the demo's database and corpus from catalog.csv and documents/
	$(BIN)/python -m evals.demo_catalog
	$(BIN)/onrecord build

train: .venv/installed .venv-train/installed  ## Rebuild the decision model's adapter: English, or PACK=fr
	$(BIN)/python -m models.training.examples $(PACK) .venv-train/examples-$(PACK).json
	.venv-train/bin/python -m models.training.lora .venv-train/examples-$(PACK).json $(ADAPTERS)

.venv/installed: pyproject.toml constraints.txt
	@command -v $(PYTHON) >/dev/null || { echo "OnRecord needs $(PYTHON). Install it, or name it: make PYTHON=/path/to/it" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	@echo "Installing. The first time, this compiles llama.cpp, which takes a few minutes with no output."
	SKBUILD_CMAKE_DEFINE="CMAKE_PROJECT_INCLUDE=$(CURDIR)/deploy/llama.cmake" $(PIP) install -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) install -c constraints.txt -e '.[dev]'
	touch $@

# Torch stays out of the environment that takes calls.
.venv-train/installed:
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/python -m pip install torch==2.16.0 transformers==5.27.1
	touch $@
