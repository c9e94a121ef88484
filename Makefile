PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup demo test test-thorough test-quick lint generate peers bench simulate probe test-live check-install fixtures lock

setup: $(READY)  ## Build .venv, with the Pulumi engine if there is none on PATH

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt --editable '.[sim,dev]'
	@# Every `pulumi` command starts Python three times. Three huge packages that only tests touch are left out.
	-@$(BIN)/python -m compileall -qq -j 0 -x '/(pulumi_azure_native|pulumi_azuread|msgraph)/' .venv/lib sdk provider simulator
	$(BIN)/python -m entra_sim.engine
	@touch $@

demo: $(READY)  ## Run five reported failures, and a run that fails half-way, on the laggy simulator
	@$(BIN)/python -m tools.demo

# More workers than cores, because the engine tests spend much of their time waiting for lag.
test: $(READY)  ## Run the tests
	$(BIN)/pytest --numprocesses 4 --dist worksteal --quiet -m "not thorough"

test-thorough: $(READY)  ## Run the rest: the longer tests of the engine, and every kind under more conditions
	$(BIN)/pytest --numprocesses 4 --dist worksteal --quiet -m thorough

test-quick: $(READY)  ## Test the provider in a few minutes: no real engine, and not the simulator's own tests
	$(BIN)/pytest --numprocesses 2 --dist worksteal --quiet -m "not engine and not slow and not thorough" --ignore tests/simulator

lint: $(READY)  ## Check style, types, import rules, generated files, and our use of Graph's schema
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m tools.generate --check
	$(BIN)/python -m tools.graph_schema

generate: $(READY)  ## Rewrite the SDK's classes and the reference from the models
	$(BIN)/python -m tools.generate

peers: $(READY)  ## Run the unmodified Terraform providers on the simulator
	@$(BIN)/python -m tools.peers

bench: $(READY)  ## Time us beside terraform-provider-azuread; ONLY="instant lag" picks parts
	@$(BIN)/python -m benchmarks $(ONLY)

simulate: $(READY)  ## Run 2,000 random histories on each of two profiles
	$(BIN)/python -m tests.histories --profile hostile --histories 2000 --jobs 2
	$(BIN)/python -m tests.histories --profile realistic --histories 2000 --jobs 2

probe: $(READY)  ## Test the simulator's guesses on the tenant that the ARM_* variables name; ONLY picks probes
	@$(BIN)/python -m tools.probes $(ONLY)

test-live: probe  ## Run the probes, and then the lifecycle tests, on that tenant
	$(BIN)/pytest tests/live/test_live.py

check-install: $(READY)  ## Install from a wheel and from git into new environments, and run an example
	$(BIN)/python -m tools.check_install $(NEWEST_PYTHON)

fixtures: $(READY)  ## Record the state fixtures that are missing
	$(BIN)/python -m tests.engine.recording

lock: $(READY)  ## Pin what .venv holds
	{ echo "# The versions that \`make setup\` installs. Written by \`make lock\`."; $(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip --exclude setuptools; } > constraints.txt
