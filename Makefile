PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV_INSTALLED := .venv/.dev-installed

# Services whose own tests need torch.
HEAVY_SERVICES := policy_openvla policy_vlajepa
SERVICES := $(notdir $(wildcard tests/services/*[!_]))
# Exit status 5 means that a service has no test in this tier.
test_services = for service in $(1); do \
	$(BIN)/python scripts/in_env.py services/$$service -m pytest -q tests/services/$$service $(2) \
	|| [ $$? = 5 ] || exit 1; done

.PHONY: demo test test-heavy lint stubs lock test-setup docker-setup

demo: $(INSTALLED)
	$(BIN)/orch sweep

test: test-setup
	$(BIN)/pytest -q -m "not heavy"
	$(call test_services,$(filter-out $(HEAVY_SERVICES),$(SERVICES)),-m "not heavy")

# Containers, torch, a browser and large downloads.
test-heavy: test-setup
	$(BIN)/pytest -q -m heavy
	$(call test_services,$(filter-out $(HEAVY_SERVICES),$(SERVICES)),-m heavy)
	$(call test_services,$(HEAVY_SERVICES))

lint: $(DEV_INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=$$(printf '%s:' services/*) $(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/buf lint protos
	rm -rf .venv/stubs && scripts/stubs.sh .venv/stubs
	diff -r -x __pycache__ .venv/stubs services/common/orch_common/v1

stubs: $(BIN)/uv
	scripts/stubs.sh

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --output-file requirements-dev.txt \
		--universal --python-version 3.11 --generate-hashes --no-header --no-annotate --quiet

test-setup: $(DEV_INSTALLED)
	$(BIN)/python scripts/test_assets.py
	scripts/python312.sh

# For a machine that can pull no image: builds a stand-in base image and writes .env.
docker-setup: test-setup
	scripts/docker/setup.sh

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): pyproject.toml requirements-dev.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode -c requirements-dev.txt -e '.[video]'
	touch $@

$(DEV_INSTALLED): $(INSTALLED)
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode -r requirements-dev.txt
	touch $@
