# The recorder for firmware: its examples, its tests on the host and under QEMU, and its benchmark.

RECORDER_TESTS := tests/recorder
FREERTOS ?= $(abspath .tools/freertos/freertos-next/FreeRTOS-Kernel)
# The machine's own compiler, or else the one of the rigs.
ARM_GCC ?= $(or $(shell command -v arm-none-eabi-gcc),$(abspath $(RIG_TOOLS))/root/usr/bin/arm-none-eabi-gcc)
RECORDER_RIG = BIN=$(BIN) SHARED=$(SHARED) RIG_TOOLS=$(RIG_TOOLS) FREERTOS=$(FREERTOS) PYTHONPATH=$(RIGS)

RECORDER_SOURCES = $(shell find hw-bridge/recorder* $(RECORDER_TESTS) -name '*.[ch]')
CHECK_C = cppcheck --quiet --error-exitcode=1 --enable=warning,style,performance,portability \
	--suppress=unusedStructMember --suppress='*:$(FREERTOS)/*' --inline-suppr --library=gnu \
	-D__BYTE_ORDER__=1 -D__ORDER_LITTLE_ENDIAN__=1 -D__SIZEOF_INT__=4 -Ihw-bridge/recorder
ON_CORTEX_M = -D__ARM_ARCH_PROFILE="'M'" -D__ARM_ARCH_ISA_THUMB=2 --platform=unix32 -Ihw-bridge/recorder-example/board
WITH_KERNEL = -I$(FREERTOS)/include -I$(FREERTOS)/portable/GCC/ARM_CM3 -DCTF_CONFIG_FILE='"FreeRTOS.h"'

.PHONY: lint-recorder recorder-example test-recorder check-recorder bench-recorder

recorder-example: $(FREERTOS)/tasks.c | $(if $(findstring $(RIG_TOOLS),$(ARM_GCC)),$(RIG_TOOLS)/unpacked)
	mkdir -p dist/recorder-example
	$(MAKE) --directory hw-bridge/recorder-example --jobs 4 --silent \
		OUT=$(abspath dist/recorder-example) FREERTOS=$(FREERTOS) ARM_GCC=$(ARM_GCC)

lint-recorder: $(FREERTOS)/tasks.c
	$(CHECK_C) -I$(RECORDER_TESTS)/host -DCTF_CONFIG_FILE='"ctf_config.h"' -DCTF_CRC=1 -DCTF_MODE=4 $(RECORDER_TESTS)/host/*.c
	$(CHECK_C) $(ON_CORTEX_M) -Ihw-bridge/recorder-example/bare-metal -DCTF_CONFIG_FILE='"ctf_config.h"' \
		hw-bridge/recorder-example/b*/*.c
	set -e; for app in hw-bridge/recorder-example/freertos hw-bridge/recorder-example/plain \
			$(RECORDER_TESTS)/emulated/calls $(RECORDER_TESTS)/bench; do \
		$(CHECK_C) $(ON_CORTEX_M) $(WITH_KERNEL) -I$$app $$app/*.c; done
	$(CHECK_C) $(ON_CORTEX_M) $(WITH_KERNEL) -I$(RECORDER_TESTS)/emulated/calls \
		hw-bridge/recorder/ctf_recorder.c $(RECORDER_TESTS)/emulated/smp/port.c

test-recorder: test-programs
	BIN=$(TEST_BIN) python3 -m unittest discover --verbose $(RECORDER_TESTS)/host

check-recorder: programs recorder-example $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed
	$(RECORDER_RIG) python3 -m unittest discover --verbose $(RECORDER_TESTS)/emulated

bench-recorder: programs $(FREERTOS)/tasks.c $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed
	$(RECORDER_RIG):$(RECORDER_TESTS)/emulated python3 $(RECORDER_TESTS)/bench/measure.py

$(TARGET)/workloads-%/freertos/metadata: | programs $(FREERTOS)/tasks.c $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed
	$(RECORDER_RIG):$(RECORDER_TESTS)/emulated python3 $(RECORDER_TESTS)/bench/long_run.py $(@D) 300

$(abspath .tools)/freertos/%/tasks.c: $(RECORDER_TESTS)/kernel/Cargo.lock
	cargo vendor --quiet --locked --respect-source-config --manifest-path $(<D)/Cargo.toml .tools/freertos >/dev/null
	touch $@
