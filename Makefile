PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test pytest lint bench

demo: .venv/.installed
	"$(BIN)/dvc" repro
	@"$(BIN)/ganba" results

test: .venv/.installed
	@$(MAKE) --no-print-directory --jobs 2 --keep-going lint pytest

# The tests start hundreds of processes, which must not each compile the package.
pytest: .venv/.installed
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= "$(BIN)/pytest" --numprocesses 2 --dist loadgroup --no-loadscope-reorder

lint: .venv/.installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache

bench: .venv/.installed
	"$(BIN)/python" -m benchmarks $(ARGS)

.venv/.installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	"$(BIN)/python" -m pip install --quiet --upgrade pip
	"$(BIN)/python" -m pip install --quiet --editable '.[dev]'
	touch $@
