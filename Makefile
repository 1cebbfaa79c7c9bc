# Each target makes its own environment; only Python is needed.
PYTHON ?= python3

.PHONY: demo test

demo: .venv-demo/installed
	.venv-demo/bin/cutis demo

# EXTRAS=test,train also runs the tests that need PyTorch.
EXTRAS ?= test
test: .venv-test/installed-$(EXTRAS)
	.venv-test/bin/pytest

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable .
	touch $@

.venv-test/installed-$(EXTRAS): pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@
