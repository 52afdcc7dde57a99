PYTHON ?= python3
NEWEST_PYTHON ?= python3.13
BIN := $(CURDIR)/.venv/bin
EXTRA := $(CURDIR)/.venv/extra
READY := .venv/.ready
VERSIONS := .lab/versions
export PATH := $(BIN):$(PATH)
export AWS_EC2_METADATA_DISABLED := true

.PHONY: setup demo test test-all lint bench build test-ansible check-release

# As for the dependencies, since Python may be set not to write bytecode by itself.
setup: $(READY)
	@$(BIN)/python -m compileall -q plugins/plugin_utils

$(READY): requirements.txt requirements-dev.txt lab/binaries.py scripts/install_kubernetes_core.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements-dev.txt
	$(BIN)/python scripts/install_kubernetes_core.py
	$(BIN)/python -m lab.binaries
	touch $@

demo: setup
	$(BIN)/python -m lab run openshift-aws -- ansible-playbook -i inventories/openshift-aws site.yml

# Upstream's large CRDs slow every lab down, so they are left to test-all.
test: setup
	LAB_UPSTREAM_CRDS=0 $(BIN)/pytest -n 2 -m "not slow"

# A third worker uses the time in which the other two wait.
test-all: setup $(VERSIONS)/.ready
	$(BIN)/pytest -n 3

# Both ends of the allowed kubernetes.core, kubernetes and Helm, for tests/integration/test_compatibility.py.
$(VERSIONS)/.ready: $(READY) galaxy.yml Makefile
	rm -rf $(VERSIONS)
	$(BIN)/python scripts/install_kubernetes_core.py --target $(VERSIONS)/oldest --bundle ansible==12.3.0
	$(BIN)/uv pip install -q --compile-bytecode --no-deps --python $(BIN)/python --target $(VERSIONS)/oldest \
		--resolution lowest "$$(grep '^kubernetes' requirements.txt)"
	$(BIN)/python -m lab.binaries $(VERSIONS)/oldest/helm 'kubernetes-helm 3.14.*'
	$(BIN)/python scripts/install_kubernetes_core.py --target $(VERSIONS)/newest
	$(BIN)/uv pip install -q --compile-bytecode --no-deps --python $(BIN)/python --target $(VERSIONS)/newest kubernetes
	$(BIN)/python -m lab.binaries $(VERSIONS)/newest/helm 'kubernetes-helm 4.*'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/vulture
	$(BIN)/mypy
	$(BIN)/ansible-lint --offline

bench: setup
	$(BIN)/python -m tests.benchmarks $(ONLY)

build: setup
	$(BIN)/ansible-galaxy collection build --force --output-path dist

# Both ends of the supported ansible-core range.
test-ansible: setup
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(EXTRA)/oldest
	$(BIN)/uv pip install -q --compile-bytecode --python $(EXTRA)/oldest 'ansible-core==2.18.*' -r requirements.txt
	$(BIN)/uv venv -q --clear --python $(NEWEST_PYTHON) $(EXTRA)/newest
	$(BIN)/uv pip install -q --compile-bytecode --python $(EXTRA)/newest ansible-core -r requirements.txt
	ANSIBLE_PROGRAMS="$(EXTRA)/oldest/bin/ansible-playbook $(EXTRA)/newest/bin/ansible-playbook" \
		$(BIN)/pytest -n 2 tests/integration/test_edge.py

# What Galaxy, the docs site and ansible-test's offline sanity rules check.
# galaxy-importer pins an older ansible-lint, so it has its own environment.
check-release: build
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(EXTRA)/galaxy
	$(BIN)/uv pip install -q --python $(EXTRA)/galaxy galaxy-importer antsibull-docs
	$(BIN)/python scripts/check_release.py $(EXTRA)/galaxy/bin dist/gpuready-cluster-*.tar.gz
