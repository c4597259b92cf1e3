PYTHON ?= python3
DATA ?= auto
BIN := .venv/bin
READY := .venv/installed

.PHONY: book test test-slow test-site lint bench accuracy install clean

book: $(READY)
	$(BIN)/dtcore book --data $(DATA) $(BOOK_OPTIONS)

test: lint
	$(BIN)/pytest -n auto

test-slow: $(READY)
	$(BIN)/pytest -n auto -m slow

test-site: $(READY)
	$(BIN)/pytest -m site

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks

accuracy: $(READY)
	$(BIN)/python -m benchmarks.accuracy

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

clean:
	rm -rf _build
