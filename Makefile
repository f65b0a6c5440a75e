PYTHON ?= python3
BIN := .venv/bin
# pip would compile every module on one core, the libraries' own tests included. Like pip, go on if one does not compile.
BYTECODE := $(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib || true

.PHONY: demo test lint docs figures benchmark

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "boundlab needs Python 3.11 or later, but $(PYTHON) gives: $$($(PYTHON) --version 2>&1)"; \
		echo "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.13"; exit 1; } >&2
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	@$(BYTECODE)
	touch $@

.venv/.extra-%: .venv/.installed
	$(BIN)/pip install --quiet --no-compile --editable ".[$*]"
	@$(BYTECODE)
	touch $@

demo: .venv/.installed
	mkdir -p demo_output
	cd demo_output && ../$(BIN)/python ../experiments/four_bounds.py

test: .venv/.extra-test
	$(BIN)/pytest -q --numprocesses logical

lint: .venv/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/.extra-docs
	rm -rf build/docs docs/api
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs/html --doctree-dir build/docs/doctrees
	@echo "Open build/docs/html/index.html"

figures: .venv/.extra-datasets
	cd paper_figures && for script in ../experiments/*.py; do ../$(BIN)/python $$script || exit 1; done
	@# The README's figure is drawn by the README's own example.
	sed -n '/^```python/,/^```$$/{/^```/!p;}' README.md | (cd paper_figures && ../$(BIN)/python -)

benchmark: .venv/.extra-benchmark
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(OPTIONS) $(ONLY)
