PYTHON ?= python3
BIN = .venv/bin
PIP = $(BIN)/python -m pip install --quiet
PYTEST = $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --quiet
GPU_KERNELS = MINICAFFE_KERNELS=gpu MINICAFFE_SHARED_MEMORY=0
# This protoc is old on purpose: its output imports on every protobuf from 3.20 on.
PROTOC = .venv-proto/bin/python -m grpc_tools.protoc -Iminicaffe/proto=protos
PROTOS = $(patsubst protos/%,minicaffe/proto/%,$(wildcard protos/*.proto))
NETS ?= 2000

.PHONY: help demo test test-gpu-kernels test-peers lint check-races check-kernels bench bench-training \
	fuzz record docs proto check-proto

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "make %-18s%s\n", $$1, $$2 }'

demo: .venv/demo  ## train four nets on handwritten digits, and draw output/demo.png
	$(BIN)/python examples/demo.py

test: .venv/dev  ## run the tests
	$(PYTEST)

test-gpu-kernels: .venv/dev  ## run the numerical tests on the GPU kernels and separate memory
	$(GPU_KERNELS) $(PYTEST) tests/conformance tests/layers tests/net tests/solvers tests/fuzz

test-peers: .venv-peers/ready  ## test against PyTorch, torchvision and OpenCV 4 (a large install)
	.venv-peers/bin/python -m pytest --numprocesses auto --maxprocesses 4 --quiet tests/peers

lint: .venv/dev  ## run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-races: .venv/dev  ## run every GPU kernel under Oclgrind (needs oclgrind)
	$(BIN)/python -m tests.kernels.simulate

check-kernels: .venv/dev .venv-compilers/ready  ## compile them for AMD, NVIDIA and Intel (needs clang-19, libclc-19)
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

# For Debian 12, with micromamba. Intel's driver is only unpacked, so that it is nobody's device.
.venv-compilers/ready: | .venv/demo
	rm -rf $(@D) && mkdir -p $(@D)/intel
	$(PIP) --target $(@D) "nvidia-cuda-nvcc-cu12==12.9.*"
	micromamba create --yes --quiet --no-deps --prefix $(CURDIR)/$(@D)/amd --channel conda-forge \
		rocm-device-libs=6.4.3
	cd $(@D)/intel && apt-get download -qq intel-opencl-icd libigc1 libigdfcl1 libigdgmm12 \
		libopencl-clang14 libllvmspirvlib14 libclang-cpp14 libllvm14 && \
		for package in *.deb; do dpkg --extract $$package . && rm $$package || exit 1; done
	touch $@

# The peers live apart, because only OpenCV 4 reads Caffe's files.
.venv-peers/ready: pyproject.toml
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet "pip>=25.1"
	.venv-peers/bin/python -m pip install --quiet --editable . --group peers
	touch $@

.venv-proto/ready:
	$(PYTHON) -m venv .venv-proto
	.venv-proto/bin/python -m pip install --quiet grpcio-tools==1.62.3
	touch $@
