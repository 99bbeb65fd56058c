# Each target sets up what it needs in $(VENV). To try another torch:
#   make test TORCH=2.11.0 VENV=build/venv-2.11
PYTHON ?= python3
TORCH ?= 2.13.0
VENV ?= .venv

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip
CXX_FILES := $(shell find csrc tests benchmarks -name '*.cpp' -o -name '*.[ch]')
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-slow sanitize bench lint format build kernels versions
.DELETE_ON_ERROR:

demo: build $(VENV)/.group-examples
	$(BIN)/python examples/quickstart.py

test: build $(VENV)/.group-test
	OMP_WAIT_POLICY=passive $(BIN)/pytest -n 2 --dist worksteal -m 'not slow and not npu'
	$(BIN)/python tests/run_on_npu.py

test-slow: build $(VENV)/.group-test $(VENV)/.xgrammar
	$(BIN)/pytest -s -m 'slow and not npu'
	$(BIN)/python tests/run_on_npu.py --slow -s

sanitize: $(VENV)/.group-build $(VENV)/.group-test
	tools/sanitize.sh

bench: build $(VENV)/.xgrammar
	$(PIP) install --quiet --no-build-isolation --editable '.[bench]'
	$(BIN)/python benchmarks/cpu.py --publish
	$(BIN)/python benchmarks/logprobs.py --publish
	$(BIN)/python benchmarks/scaling.py --publish
	$(BIN)/python benchmarks/sweep.py --publish

versions: build
	$(BIN)/python tools/versions.py

# With CANN's own compiler. It needs no device and no torch.
kernels: build/ninja
	PATH="$(abspath build/ninja/bin):$$PATH" $(PYTHON) tools/try_kernels.py

build/ninja:
	$(PYTHON) -m pip install --quiet --target $@ ninja

lint: $(VENV)/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)

format: $(VENV)/.group-lint
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CXX_FILES)

build: $(VENV)/.built

$(VENV)/.built: $(VENV)/.group-build setup.py $(wildcard tools/*.py) $(filter csrc/%,$(CXX_FILES))
	@echo 'Compiling. The first time takes a few minutes.'
	$(PIP) install --quiet --no-build-isolation --editable .
	touch $@

$(VENV)/.xgrammar: $(VENV)/.group-clients
	$(PIP) install --quiet --no-deps xgrammar
	touch $@

.PRECIOUS: $(VENV)/.group-%
$(VENV)/.group-%: $(VENV)/.torch-$(TORCH) pyproject.toml
	$(PIP) install --quiet --group $*
	touch $@

# The default torch for Linux is a CUDA build of several GB. Take the CPU build from where pip
# already looks if it is there, else from PyTorch's own index.
$(VENV)/.torch-$(TORCH):
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --quiet 'pip>=25.1'
	$(PIP) install --quiet 'torch==$(TORCH)+cpu' 2>/dev/null || \
	  $(PIP) install 'torch==$(TORCH)+cpu' --index-url https://download.pytorch.org/whl/cpu
	touch $@
