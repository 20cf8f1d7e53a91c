PYTHON ?= python3
COHORT ?= simulated
PROFILE ?= quick
DEVICE ?= auto
BIN := .venv/bin

.PHONY: book test setup lab newest colab bench gpu reference

book: setup
	$(BIN)/fcnlab book --cohort "$(COHORT)" --profile $(PROFILE) --device $(DEVICE)

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --ignore tests/site

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[book,dask,dev]"
	touch $@

lab: setup
	$(BIN)/python scripts/lab.py

newest:
	$(PYTHON) scripts/try_install.py newest $(OPTIONS)

colab: setup
	$(BIN)/python scripts/try_install.py colab $(OPTIONS)

bench: setup
	$(BIN)/python -m benchmarks

gpu: setup
	$(BIN)/python -m benchmarks.gpu

reference: setup
	$(BIN)/python scripts/refresh_reference.py
