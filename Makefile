PYTHON ?= python3

# This protoc is old on purpose: its output imports on every protobuf from 3.20 on.
PROTOC = .venv-proto/bin/python -m grpc_tools.protoc -Iminicaffe/proto=protos
PROTOS = $(patsubst protos/%,minicaffe/proto/%,$(wildcard protos/*.proto))

.PHONY: proto check-proto

proto: .venv-proto/ready  ## remake the classes in minicaffe/proto from protos/
	$(PROTOC) --python_out=. --pyi_out=. $(PROTOS)

check-proto: .venv-proto/ready  ## fail if those classes are stale
	rm -rf build/proto && mkdir -p build/proto
	$(PROTOC) --python_out=build/proto --pyi_out=build/proto $(PROTOS)
	cd build/proto && for file in minicaffe/proto/*; do \
		cmp $$file ../../$$file || { echo "Run: make proto"; exit 1; }; done

.venv-proto/ready:
	$(PYTHON) -m venv .venv-proto
	.venv-proto/bin/python -m pip install --quiet grpcio-tools==1.62.3
	touch $@
