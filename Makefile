# The entry point of the build. Each target installs its missing packages, and then runs CMake.
#
#   make            build build/hopgrad
#   make run        train on Cora if it has been downloaded, else on the built-in graph
#   make lessons    build the programs of docs/tutorial.md
#   make test       run the tests (TESTS='*attention*' selects a subset)
#   make install    install the programs, the library and its headers under PREFIX
#   make package    build a .deb of the same files
#   make wheel      build the Python module, with its shared libraries bundled
#   make fuzz       run libFuzzer on each parser, for SECONDS each
#   make lint       check formatting, clang-tidy, include layers, ruff and mypy
#   make format     fix the formatting
#   make bench      time kernels, epochs, embeddings and files against baselines (bench-scale: a million nodes)
#   make reproduce  rerun the experiments of docs/results.md (TABLES=heads selects a subset)
#   make gpu-check  check and time the CUDA back end on this machine's GPU
#   make dist       archive the programs and the GPU check for a machine that cannot build

BUILD ?= build
TESTS ?= *
PREFIX ?= /usr/local
SECONDS ?= 600
CMAKE_FLAGS ?=
# Distributed builds have machine code for Turing, Ampere, Ada and Hopper, and PTX for newer GPUs.
ALL_GPUS ?= $(filter install package wheel dist test-package test-python,$(MAKECMDGOALS))
GPU_FLAGS = $(if $(ALL_GPUS),'-DCMAKE_CUDA_ARCHITECTURES=75-real;80-real;90')

PACKAGES := tools/dev/install-packages
SOURCE_DIRECTORIES := kernels engine nn datasets models tools examples tests
CPP_FILES = $(shell find $(SOURCE_DIRECTORIES) -name '*.[ch]pp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh' | sort)
HEADERS = $(filter %.hpp %.h %.cuh,$(CPP_FILES))
TIDY_STAMPS = $(patsubst %,$(BUILD)/lint/%.ok,$(filter %.cpp %.cu,$(CPP_FILES)))
LINT_PYTHON := $(BUILD)/lint/venv
BENCH_PYTHON := $(BUILD)/bench/venv
WHEEL_PYTHON := $(BUILD)/python/build-venv
TEST_PYTHON := $(BUILD)/python/test-venv

# $(call configure,DIRECTORY,FLAGS). Quiet unless it fails.
configure = mkdir -p $(1) && cmake -S . -B $(1) -G Ninja $(2) $(CMAKE_FLAGS) > $(1)/configure.log \
	|| { cat $(1)/configure.log; false; }

# Clang would otherwise use the standard library of the distribution's older GCC.
CLANG = -DCMAKE_CXX_COMPILER=clang++-22 \
	-DCMAKE_CXX_FLAGS=--gcc-install-dir=$$(dirname $$(g++ -print-libgcc-file-name))

# Ninja would start two more jobs than there are cores.
COMPILE = cmake --build $(BUILD) --parallel $$(nproc)

.PHONY: configure all lessons run install package wheel test-package test-python test test-sanitized fuzz fuzzer lint tidy format bench bench-kernels bench-scale bench-epochs bench-embeddings bench-files bench-contention reproduce gpu-check dist clean

configure:
	@$(PACKAGES) build
	@$(call configure,$(BUILD),$(GPU_FLAGS))
	@grep -o 'hopgrad: .*' $(BUILD)/configure.log

all: configure
	@$(COMPILE) --target hopgrad-cli hopgrad-bench hopgrad-gpu-check hopgrad-shared

lessons: configure
	@$(COMPILE) --target lessons

run: configure
	@$(COMPILE) --target hopgrad-cli
	@if $(BUILD)/hopgrad datasets | grep -q '^cora  *present'; then \
	  echo 'Training on Cora.'; \
	  $(BUILD)/hopgrad train cora --preset paper; \
	else \
	  echo 'Cora has not been downloaded, so training on the built-in sample graph.'; \
	  echo '`$(BUILD)/hopgrad train cora` would download it.'; \
	  $(BUILD)/hopgrad train sample; \
	fi

test:
	@$(PACKAGES) build test
	@$(call configure,$(BUILD),$(GPU_FLAGS) -DHOPGRAD_TESTS=ON)
	@$(COMPILE)
	@tools/dev/run-tests $(BUILD)/hopgrad-tests '$(TESTS)'

install: all
	cmake --install $(BUILD) --prefix '$(PREFIX)' --strip

package: all
	@$(PACKAGES) package
	@rm -f $(BUILD)/hopgrad_*.deb
	cd $(BUILD) && cpack

wheel: configure $(WHEEL_PYTHON)/installed
	@$(COMPILE) --target hopgrad hopgrad-report
	@rm -rf $(BUILD)/wheel $(BUILD)/python/bare
	$(WHEEL_PYTHON)/bin/pip wheel --quiet --no-deps -w $(BUILD)/python/bare . \
	  --config-settings=build-dir=$(BUILD)/python/cmake \
	  --config-settings=cmake.define.HOPGRAD_PREBUILT=$(abspath $(BUILD))
	PATH=$(abspath $(WHEEL_PYTHON))/bin:$$PATH auditwheel repair -w $(BUILD)/wheel $(BUILD)/python/bare/*.whl \
	  2> $(BUILD)/python/repair.log || { cat $(BUILD)/python/repair.log; false; }
	@ls $(BUILD)/wheel/*.whl

test-package: package
	@$(PACKAGES) clang
	@tools/dev/check-package $(BUILD)/hopgrad_*.deb

# The tests import the installed wheel, and compare it with the command line.
test-python: wheel all $(TEST_PYTHON)/installed
	$(TEST_PYTHON)/bin/pip install --quiet --force-reinstall --no-deps $(BUILD)/wheel/*.whl
	HOPGRAD_BUILD=$(BUILD) $(TEST_PYTHON)/bin/pytest -q -rs -p no:cacheprovider tests/python

# Under AddressSanitizer and UndefinedBehaviorSanitizer.
test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized \
	  CMAKE_FLAGS='$(CMAKE_FLAGS) -DHOPGRAD_SANITIZE=ON'

# `make -j2 fuzz` runs two targets concurrently. A crash saves its input in $(BUILD)/fuzz.
fuzz: $(addprefix fuzz-,pickle npy safetensors table text)

fuzz-%: fuzzer
	@mkdir -p $(BUILD)/fuzz/$*
	HOPGRAD_FUZZ=$* $(BUILD)/fuzz/hopgrad-fuzz -max_total_time=$(SECONDS) -timeout=20 -max_len=4096 \
	  -artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/$* 2> $(BUILD)/fuzz/$*.log \
	  || { tail -n 40 $(BUILD)/fuzz/$*.log; false; }
	@echo "$*: $$(tail -n 1 $(BUILD)/fuzz/$*.log)"

fuzzer:
	@$(PACKAGES) build fuzz
	@$(call configure,$(BUILD)/fuzz,$(CLANG) -DHOPGRAD_SANITIZE=ON -DHOPGRAD_FUZZ=ON)
	@cmake --build $(BUILD)/fuzz --target hopgrad-fuzz

lint: $(LINT_PYTHON)/installed
	@$(PACKAGES) build test lint
	python3 tools/dev/check_layers.py
	$(LINT_PYTHON)/bin/ruff format --check --quiet
	$(LINT_PYTHON)/bin/ruff check --quiet
	$(LINT_PYTHON)/bin/mypy
	@echo clang-format; clang-format-22 --dry-run -Werror $(CPP_FILES)
	@$(call configure,$(BUILD)/lint,$(CLANG) -DHOPGRAD_TESTS=ON -DHOPGRAD_CUDA=OFF -DHOPGRAD_UNITY=OFF -DHOPGRAD_PYTHON=ON \
	  -DPython_EXECUTABLE=$(abspath $(LINT_PYTHON))/bin/python)
	@# Build only the precompiled headers, without the targets that Ninja would build first.
	@cd $(BUILD)/lint && ninja -t commands -s $$(ninja -t targets all | grep -o '^[^ ]*\.pch') | sh -e
	@$(MAKE) --no-print-directory --keep-going --output-sync -j$$(nproc) tidy

tidy: $(TIDY_STAMPS)

$(BUILD)/lint/%.ok: % $(HEADERS) .clang-tidy
	@echo clang-tidy $<
	@clang-tidy-22 --quiet -p $(BUILD)/lint --extra-arg=-fno-caret-diagnostics $<
	@mkdir -p $(@D) && touch $@

format: $(LINT_PYTHON)/installed
	@$(PACKAGES) lint
	@clang-format-22 -i $(CPP_FILES)
	@$(LINT_PYTHON)/bin/ruff format --quiet

bench: bench-kernels bench-epochs bench-embeddings bench-files bench-contention

bench-contention: all
	python3 tools/bench/contention.py $(BUILD)/hopgrad

bench-kernels: all $(BENCH_PYTHON)/installed
	$(BUILD)/hopgrad-bench --nodes 4000,400000 --roofline $(BUILD)/bench/roofline.html
	$(BENCH_PYTHON)/bin/python -W ignore tools/bench/kernels.py $(BUILD)/hopgrad-bench

bench-scale: all $(BENCH_PYTHON)/installed
	$(BENCH_PYTHON)/bin/python tools/bench/scale.py $(BUILD)/hopgrad

bench-epochs: all $(BENCH_PYTHON)/installed
	$(BENCH_PYTHON)/bin/python tools/bench/epochs.py $(BUILD)/hopgrad --out $(BUILD)/bench/epochs.json

bench-embeddings: all $(BENCH_PYTHON)/installed
	$(BENCH_PYTHON)/bin/python -W ignore tools/bench/embeddings.py $(BUILD)/hopgrad

bench-files: all $(BENCH_PYTHON)/installed
	$(BENCH_PYTHON)/bin/python tools/bench/files.py $(BUILD)/hopgrad

# Results are cached, so this target resumes after an interruption.
reproduce: all
	@$(PACKAGES) python
	python3 tools/reproduce/reproduce.py $(BUILD)/hopgrad --out $(BUILD)/reproduce $(TABLES)

gpu-check: all
	@$(PACKAGES) python
	python3 tools/gpu_check/run.py --hopgrad $(BUILD)/hopgrad --check $(BUILD)/hopgrad-gpu-check \
	  --out $(BUILD)/gpu-check.json

dist: all
	@$(PACKAGES) python dist
	@tools/dev/make-dist $(BUILD)

$(LINT_PYTHON)/installed: tools/dev/requirements.txt
$(BENCH_PYTHON)/installed: tools/bench/requirements.txt
$(WHEEL_PYTHON)/installed: tools/python/requirements.txt
$(TEST_PYTHON)/installed: tests/python/requirements.txt
$(addsuffix /installed,$(LINT_PYTHON) $(BENCH_PYTHON) $(WHEEL_PYTHON) $(TEST_PYTHON)):
	@$(PACKAGES) python
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $^
	@touch $@

clean:
	rm -rf $(BUILD)
