PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
unexport PYTHONDONTWRITEBYTECODE  # pip compiles nothing, so each module is cached on its first import
PIP := $(BIN)/python -m pip install --quiet --no-compile
KERNELS := $(wildcard $(foreach folder,nbfast/_base nbfast/_kernels/*,$(addprefix $(folder)/*.,pyx pxi pxd h)))

.PHONY: demo build test lint docs bench experiment quality certainty discoveries order sparse dist wheels sanitize clang emulate clean

demo: build $(VENV)/.pandas
	$(BIN)/python examples/demo.py

build: $(VENV)/.built

# Outside the checkout's root, whose sources would hide an installed wheel.
test: build $(VENV)/.extras
	cd $(VENV) && OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal $(CURDIR)/tests

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy

docs: build $(VENV)/.extras $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs . build/site
	@echo Open build/site/README.html

# DATA=folder runs these on the CSV files in a folder. ARGS passes further arguments on.
bench: build $(VENV)/.extras $(VENV)/.peers
	$(BIN)/python -m pytest -q bench $(if $(DATA),--data=$(DATA)) $(if $(NUMBERS),--numbers=$(NUMBERS)) $(ARGS)

experiment: build $(VENV)/.pandas
	$(BIN)/python bench/experiment.py --held-out $(DATA) $(ARGS)

quality: build $(VENV)/.pandas $(VENV)/.peers
	$(BIN)/python bench/quality.py $(DATA) $(ARGS)
	$(BIN)/python bench/quality_large.py $(DATA)
	$(BIN)/python bench/quality_model.py $(DATA) $(ARGS)
	$(BIN)/python bench/quality_noise.py
	$(BIN)/python bench/quality_numbers.py $(NUMBERS)

certainty: build $(VENV)/.pandas
	$(BIN)/python bench/certainty.py $(ARGS)

discoveries: build $(VENV)/.pandas
	$(BIN)/python bench/false_discoveries.py $(ARGS)

order: build $(VENV)/.pandas $(VENV)/.peers
	$(BIN)/python bench/dependent_rows.py $(ARGS)

sparse: build $(VENV)/.pandas
	$(BIN)/python bench/sparse_tables.py $(DATA) $(ARGS)

dist: $(VENV)/.dist
	.ci/dist

wheels: dist
	.ci/try-wheel

sanitize: build $(VENV)/.extras
	.ci/sanitize

clang: build $(VENV)/.extras
	.ci/clang

emulate: build $(VENV)/.extras
	.ci/emulate $(ARGS)

clean:
	rm -rf build dist *.egg-info $(VENV)/.built
	find nbfast -name '*.so' -delete

$(VENV)/.created: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	$(PIP) --group build
	touch $@

# WHEEL=file installs that in place of the checkout.
$(VENV)/.built: $(VENV)/.created setup.py $(KERNELS) $(WHEEL)
	$(PIP) $(or $(WHEEL),--no-build-isolation --editable .)
	touch $@

$(VENV)/.pandas: $(VENV)/.created
	$(PIP) pandas
	touch $@

$(VENV)/.extras: $(VENV)/.created
	$(PIP) --group test $$($(BIN)/python .ci/requirements.py)
	touch $@

$(VENV)/.lint $(VENV)/.docs: $(VENV)/.extras  # one pip at a time

$(VENV)/.lint $(VENV)/.docs $(VENV)/.dist $(VENV)/.peers: $(VENV)/.%: $(VENV)/.created
	$(PIP) --group $*
	touch $@
