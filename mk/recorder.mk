# The recorder for firmware: its examples, its tests on the host and under QEMU, and its benchmark.

RECORDER_TESTS := tests/recorder
FREERTOS ?= $(abspath .tools/freertos/freertos-next/FreeRTOS-Kernel)
# The machine's own compiler, or else the one of the rigs.
ARM_GCC ?= $(or $(shell command -v arm-none-eabi-gcc),$(abspath $(RIG_TOOLS))/root/usr/bin/arm-none-eabi-gcc)
RECORDER_RIG = BIN=$(BIN) SHARED=$(SHARED) RIG_TOOLS=$(RIG_TOOLS) FREERTOS=$(FREERTOS) PYTHONPATH=$(RIGS)

.PHONY: recorder-example test-recorder check-recorder bench-recorder

recorder-example: $(FREERTOS)/tasks.c | $(if $(findstring $(RIG_TOOLS),$(ARM_GCC)),$(RIG_TOOLS)/unpacked)
	mkdir -p dist/recorder-example
	$(MAKE) --directory hw-bridge/recorder-example --jobs 4 --silent \
		OUT=$(abspath dist/recorder-example) FREERTOS=$(FREERTOS) ARM_GCC=$(ARM_GCC)

test-recorder: test-programs
	BIN=$(TEST_BIN) python3 -m unittest discover --verbose $(RECORDER_TESTS)/host

check-recorder: programs recorder-example $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed
	$(RECORDER_RIG) python3 -m unittest discover --verbose $(RECORDER_TESTS)/emulated

bench-recorder: programs $(FREERTOS)/tasks.c $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed
	$(RECORDER_RIG):$(RECORDER_TESTS)/emulated python3 $(RECORDER_TESTS)/bench/measure.py

$(abspath .tools)/freertos/%/tasks.c: $(RECORDER_TESTS)/kernel/Cargo.lock
	cargo vendor --quiet --locked --respect-source-config --manifest-path $(<D)/Cargo.toml .tools/freertos >/dev/null
	touch $@
