PYTHON ?= python3
BIN := .venv/bin
DEMO_BOUNDS := hoeffding,serfling,hoeffding_fpc,hoeffding_serfling,hypergeometric,growth,stlc_vc

.PHONY: demo test lint figures benchmark

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.extra-%: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

demo: .venv/.installed
	$(BIN)/boundlab check digits --learner harmonic --m 500 --splits 2000 --bounds $(DEMO_BOUNDS) --figure demo_output/digits.png
	$(BIN)/boundlab spectrum digits --m 500
	$(BIN)/boundlab check two-moons --learner tsvm --m 50 --bounds $(DEMO_BOUNDS) --figure demo_output/two-moons.png
	$(BIN)/boundlab spectrum two-moons --sigma 0.3 --m 50

test: .venv/.extra-test
	$(BIN)/pytest -q

lint: .venv/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

figures: .venv/.extra-datasets
	for script in experiments/[a-z]*.py; do $(BIN)/python $$script || exit 1; done

benchmark: .venv/.extra-benchmark
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ONLY)
