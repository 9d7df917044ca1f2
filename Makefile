# STACK picks the TFX release: 1.21, 1.17 or 1.16. The default is the newest that this host runs.
STACK ?= $(shell scripts/pick-stack 2>&1)
STACK := $(STACK)
ifneq ($(words $(STACK)),1)
$(error $(STACK))
endif

VENV := .venvs/tfx-$(STACK)
READY := $(VENV)/ready
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
PYTHON := $(VENV)/bin/python

.PHONY: demo setup test-fast snapshots test test-all test-image differential lint bench generate kubeflow lock

demo: $(READY)
	@$(PYTHON) -m pipelines.demo out/demo

setup: $(READY)

test-fast: $(READY)
	$(PYTHON) -m pytest -q tests/unit

snapshots: $(READY)
	$(PYTHON) -m tests.unit.rules.snapshot

test: $(READY)
	$(PYTHON) -m pytest -q -n 2 --dist loadfile

test-all: $(READY)
	$(PYTHON) -m pytest -q -n 2 --dist loadfile -m ""

differential: $(READY)
	$(PYTHON) -m tests.evaluator.differential

lint: $(READY)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports --no-cache --no-logo

bench: $(READY)
	TF_USE_LEGACY_KERAS=1 TF_CPP_MIN_LOG_LEVEL=3 $(PYTHON) -m benchmarks.run out/bench $(ARGS)

generate:
	@$(MAKE) -s setup STACK=1.21
	.venvs/tfx-1.21/bin/python -m scripts.generate

ROOT ?= $(CURDIR)/out/kubeflow
kubeflow: $(READY)
	$(PYTHON) -m pipelines.kubeflow_tfx out/kubeflow/penguins.json "$(ROOT)" $(IMAGE)

test-image:
	@$(MAKE) -s setup STACK=1.21
	PATH="$(CURDIR)/.venvs/tfx-1.21/bin:$$PATH" docker/test-image out/image

LOCK := .venvs/uv/bin/uv pip compile -q --no-header --no-annotate
lock:
	$(LOCK) requirements/tfx-1.21.in -o requirements/tfx-1.21.txt --python-version 3.11 --python-platform x86_64-manylinux_2_39
	$(LOCK) requirements/tfx-1.17.in -o requirements/tfx-1.17.txt --python-version 3.10 --python-platform x86_64-manylinux_2_39
	$(LOCK) requirements/tfx-1.16.in -o requirements/tfx-1.16.txt --python-version 3.10 --python-platform x86_64-manylinux_2_28
	$(LOCK) docker/requirements.in -o docker/requirements.txt --python-version 3.10 --python-platform x86_64-manylinux_2_39

$(READY): requirements/tfx-$(STACK).txt setup.py
	@scripts/make-venv $(STACK)
