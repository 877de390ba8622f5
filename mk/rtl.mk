# The FPGA trace unit. These skip what needs a missing tool, or fail if CI is true.

RTL_TESTS := tests/rtl

.PHONY: lint-rtl test-rtl rtl-cells

lint-rtl: $(PYTHON_TOOLS)/installed
	python3 $(RTL_TESTS)/lint.py
	$(PYTHON_TOOLS)/bin/ruff format --check hw-bridge/rtl $(RTL_TESTS)
	$(PYTHON_TOOLS)/bin/ruff check hw-bridge/rtl $(RTL_TESTS)
	$(PYTHON_TOOLS)/bin/mypy --strict --cache-dir $(TARGET)/mypy-rtl hw-bridge/rtl/generate \
		$(RTL_TESTS)/lint.py $(RTL_TESTS)/cells.py

test-rtl: programs
	BIN=$(BIN) python3 -m unittest discover --verbose $(RTL_TESTS)

rtl-cells:
	@python3 $(RTL_TESTS)/cells.py
