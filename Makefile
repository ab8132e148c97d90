# Every target sets up what it needs. `make PYTHON=python3.12 ...` chooses the interpreter.
BIN := .venv/bin
DEMO_OUT := merger-out/demo

.PHONY: demo test test-all lint setup setup-dev
.NOTPARALLEL:

# Python also exits with 1 when it cannot start, so the saved finding is the proof.
demo: setup
	@rm -rf $(DEMO_OUT)
	$(BIN)/merger check examples/pizza.c --out $(DEMO_OUT) || test $$? -eq 1
	@test -f $(DEMO_OUT)/pizza.c-*-out-of-bounds-write.json \
		|| { echo "The demo did not find its bug." >&2; exit 1; }

# The tests start merger hundreds of times, and without bytecode each would compile it again.
PYTEST := env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -n auto --dist worksteal

test: setup-dev
	$(PYTEST) -m 'not slow'

test-all: setup-dev
	$(PYTEST)

lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

setup:
	@sh scripts/setup.sh

setup-dev:
	@sh scripts/setup.sh dev
