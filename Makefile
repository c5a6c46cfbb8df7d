PYTHON ?= python3
BIN := .venv/bin
CPP_FILES := $(shell find engine -name '*.cpp' -o -name '*.hpp' -o -name '*.h' -o -name '*.c')
# Folders are listed too, so that deleting a file also rebuilds.
EXTENSION_INPUTS := $(shell find engine/cpp engine/rocke/data -name __pycache__ -prune -o -print) \
	$(wildcard engine/rocke/toolchain/include/hip/detail/host_*.h)

# Containers often set this, and each of the tests' many processes would then compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: gates test lint site format setup compilers

GATES := --rocke-backend=both -m "not exhaustive"
# With RECEIPTS=DIR a run is a lane of ci/lanes.yaml, which fails where it would skip, and leaves its receipt in DIR.
as-lane = $(if $(RECEIPTS),--rocke-lane=$1 "--rocke-receipt=$(RECEIPTS)/$1.json",$2)
# With INSTALLED=ENVIRONMENT the gates run from the wheel that is installed there, and so without conftest.py.
run-gates = $(if $(INSTALLED),OPENBLAS_NUM_THREADS=1 $(INSTALLED)/bin/rocke selftest,$(BIN)/pytest) -n auto --dist worksteal \
	$(call as-lane,$(if $(INSTALLED),installed,standard),$(GATES))

gates: setup compilers
	$(run-gates)

test: setup compilers lint site
	$(BIN)/pytest -n auto $(call as-lane,tests,tests)
	$(run-gates)
	$(BIN)/pytest -n auto $(call as-lane,digests,gates/kernels/test_golden.py -m exhaustive)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

# The manual, with its generated reference. A broken link or a missing docstring is a warning, and so an error.
site: setup
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs/site . build/site

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CPP_FILES)

setup: .venv/.built

compilers: setup
	@$(BIN)/rocke toolchain install llvm20 llvm22 llvm23 || echo "Going on: gates that need a missing compiler will skip."

# Rebuilds are incremental only without build isolation, so the build tools live in the environment.
.venv/.created:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet scikit-build-core nanobind cmake ninja
	touch $@

.venv/.built: .venv/.created pyproject.toml $(EXTENSION_INPUTS)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pip install --quiet --no-build-isolation \
		--config-settings=cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON --editable '.[toolchains,gpu,plot,site,dev]'
	touch $@
