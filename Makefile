PYTHON ?= python3
BIN = .venv/bin
PIP = $(BIN)/python -m pip install --quiet
PYTEST = $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --quiet
GPU_KERNELS = MINICAFFE_KERNELS=gpu MINICAFFE_SHARED_MEMORY=0
# This protoc is old on purpose: its output imports on every protobuf from 3.20 on.
PROTOC = .venv-proto/bin/python -m grpc_tools.protoc -Iminicaffe/proto=protos
PROTOS = $(patsubst protos/%,minicaffe/proto/%,$(wildcard protos/*.proto))
NETS ?= 2000

.PHONY: help demo test test-gpu-kernels lint check-races check-kernels bench bench-training \
	fuzz record docs proto check-proto

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "make %-18s%s\n", $$1, $$2 }'

demo: .venv/demo  ## train four nets on handwritten digits, and draw output/demo.png
	$(BIN)/python examples/demo.py

test: .venv/dev  ## run the tests
	$(PYTEST)

test-gpu-kernels: .venv/dev  ## run the numerical tests on the GPU kernels and separate memory
	$(GPU_KERNELS) $(PYTEST) tests/conformance tests/layers tests/net tests/solvers tests/fuzz

lint: .venv/dev  ## run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-races: .venv/dev  ## run every GPU kernel under Oclgrind (needs oclgrind)
	$(BIN)/python -m tests.kernels.simulate

check-kernels: .venv/dev .venv/ptxas  ## compile them for NVIDIA and AMD (needs clang-15, libclc-15)
	$(GPU_KERNELS) $(BIN)/python -m tests.kernels.cross_compile

bench: .venv/dev .venv-peers/ready  ## race the peers; set CAFFE_PYTHON to include Caffe
	PEER_PYTHON=$${PEER_PYTHON:-.venv-peers/bin/python} $(BIN)/python -m benchmarks.race $(RACE)

bench-training: .venv/dev  ## time LMDB input and two MPI ranks
	$(BIN)/python -m benchmarks.training

fuzz: .venv/dev  ## compare NETS random nets with Caffe's results (needs CAFFE_PYTHON)
	$(BIN)/python -m tests.fuzz.against_caffe --nets $(NETS)

record: .venv/dev  ## record the conformance cases again (needs CAFFE_PYTHON)
	$(BIN)/python -m tests.conformance.record

docs: .venv/dev  ## remake docs/layers.md from the registry
	$(BIN)/python -m tests.docs.layer_reference

proto: .venv-proto/ready  ## remake the classes in minicaffe/proto from protos/
	$(PROTOC) --python_out=. --pyi_out=. $(PROTOS)

check-proto: .venv-proto/ready  ## fail if those classes are stale
	rm -rf build/proto && mkdir -p build/proto
	$(PROTOC) --python_out=build/proto --pyi_out=build/proto $(PROTOS)
	cd build/proto && for file in minicaffe/proto/*; do \
		cmp $$file ../../$$file || { echo "Run: make proto"; exit 1; }; done

# If no OpenCL device works, Intel's runtime is the cure that pip can apply.
.venv/demo: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable ".[demo]"
	$(BIN)/minicaffe device_query > /dev/null || $(PIP) --editable ".[intel]"
	touch $@

.venv/dev: .venv/demo
	$(PIP) "pip>=25.1"
	$(PIP) --editable ".[all]" --group dev
	touch $@

.venv/ptxas: .venv/demo
	$(PIP) nvidia-cuda-nvcc-cu12
	touch $@

# The peers live apart, because only OpenCV 4 reads Caffe's files.
.venv-peers/ready:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet "pip>=25.1"
	.venv-peers/bin/python -m pip install --quiet --group bench
	touch $@

.venv-proto/ready:
	$(PYTHON) -m venv .venv-proto
	.venv-proto/bin/python -m pip install --quiet grpcio-tools==1.62.3
	touch $@
