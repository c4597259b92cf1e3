PYTHON ?= python3
DATA ?= auto
BIN := .venv/bin
# Each of these stands for the extra of its name, installed in .venv.
BOOK := .venv/installed-book
DEV := .venv/installed-dev
BENCH := .venv/installed-bench

.PHONY: book test test-slow test-site test-install lint bench accuracy install clean

book: $(BOOK)
	$(BIN)/dtcore book --data $(DATA) $(BOOK_OPTIONS)

test: lint
	$(BIN)/pytest -n auto

test-slow: $(DEV)
	$(BIN)/pytest -n auto -m slow

test-site: $(DEV)
	$(BIN)/pytest -m site

test-install: $(DEV)
	$(BIN)/pytest -m install

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(BENCH)
	$(BIN)/python -m benchmarks

accuracy: $(BENCH)
	$(BIN)/python -m benchmarks.accuracy

install: $(DEV)

.venv/installed-%: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@

clean:
	rm -rf _build
