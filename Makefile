PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin
INSTALLED := .venv/installed

# Work is spread over the cores as processes, so each keeps to one thread.
export OMP_NUM_THREADS ?= 1
SPREAD := --numprocesses auto --maxprocesses 8 --dist loadfile
PYTEST := $(BIN)/pytest -q $(SPREAD)
NBVAL := --nbval --nbval-current-env notebooks
STORED := tests/runs tests/store/test_formats.py tests/training tests/principals
LOWEST := .venv/lowest

.PHONY: book test lint browser-test processor-test lowest-test lab bench footprint reproduce

book: $(INSTALLED)
	$(BIN)/teachlib build .

test: lint
	$(PYTEST) -p tests.book.live tests $(NBVAL)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs Chromium, and the site that `make book` leaves.
browser-test: $(INSTALLED)
	$(BIN)/pytest -q -m browser tests/book

# Stored outputs and runs must also hold with the oldest x86-64 kernels of each library, and the
# outputs on two threads.
processor-test: $(INSTALLED)
	OMP_NUM_THREADS=2 $(BIN)/pytest -q $(NBVAL)
	ATEN_CPU_CAPABILITY=default MKL_ENABLE_INSTRUCTIONS=SSE4_2 ONEDNN_MAX_CPU_ISA=SSE41 \
	OPENBLAS_CORETYPE=Nehalem NPY_ENABLE_CPU_FEATURES=X86_V2 \
	NUMBA_CPU_NAME=generic NUMBA_CPU_FEATURES=+sse2 $(PYTEST) $(STORED) $(NBVAL)

# The tests, with each dependency at its lower bound in pyproject.toml. Needs Python 3.11.
# river needs a later NumPy, so the tests that import it are left out.
lowest-test:
	$(PYTHON) -m venv --clear $(LOWEST)
	sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml > $(LOWEST)/bounds.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/bounds.txt --editable ".[test,dask]"
	$(LOWEST)/bin/pytest -q $(SPREAD) tests --ignore tests/manual/test_your_own.py \
	--ignore tests/agents/test_single.py --ignore tests/agents/test_suite.py

lab: $(INSTALLED)
	$(BIN)/jupyter lab

# ONLY picks benchmarks by name: make bench ONLY="simulate ppo"
bench: $(INSTALLED)
	@$(BIN)/python -m benchmarks $(ONLY)

footprint: $(INSTALLED)
	$(BIN)/python -m benchmarks.footprint

# ONLY picks chapters, or the papers' tables and figures: make reproduce ONLY=papers
reproduce: $(INSTALLED)
	$(BIN)/teachlib reproduce $(if $(ONLY),--only $(ONLY))

$(INSTALLED): requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
