PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test lint lock benchmarks browser

run: .venv/.app
	$(BIN)/python app.py $(ARGS)

test: .venv/.tests browser
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.tests browser
	$(BIN)/python -m benchmarks $(ARGS)

lock: $(BIN)/uv
	$(LOCK) pyproject.toml --extra boosters --output-file requirements.txt
	$(LOCK) --group test --constraint requirements.txt --output-file tests/requirements.txt

# One on PATH, else Debian's when root, else Playwright's.
browser: .venv/.tests
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| $(BIN)/playwright install chromium

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Whyboard needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements.txt)"

.venv/.app: requirements.txt | $(BIN)/uv
	$(INSTALL) -r requirements.txt
	$(BIN)/python -m compileall -q components explainers models pages server workspace
	$(BIN)/python app.py warm
	@touch $@

.venv/.tests: tests/requirements.txt .venv/.app
	$(INSTALL) -r tests/requirements.txt
	@touch $@
