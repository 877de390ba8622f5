# The bridge against emulated hardware, and for the systems that CI does not run on.

RIGS := tests/rigs/emulated
RIG_TOOLS := .tools/rigs
OTHER_TARGETS := aarch64-apple-darwin x86_64-pc-windows-msvc
TARGET_STDS := $(shell rustc --print sysroot)/lib/rustlib

.PHONY: check-rigs check-targets $(OTHER_TARGETS:%=check-%)

check-rigs: programs $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed
	SHARED=$(SHARED) BIN=$(BIN) RIG_TOOLS=$(RIG_TOOLS) python3 -m unittest discover --verbose $(RIGS)

check-targets: $(OTHER_TARGETS:%=check-%)

# All of the Rust is checked. libusb's C needs each system's SDK, so its build script is left out.
$(OTHER_TARGETS:%=check-%): check-%:
	test -d $(TARGET_STDS)/$* || rustup target add $*
	cargo clippy --locked --package hw-bridge --target $* \
		--config 'target.$*."usb-1.0".rustc-link-lib=[]' -- --deny warnings

$(RIG_TOOLS)/unpacked: $(RIGS)/unpack-tools.sh
	@command -v apt-get >/dev/null || { echo 'The rigs need Debian 12 on x86-64.' >&2; exit 1; }
	rm -rf $(@D)/root $(@D)/packages
	$< $(@D)
	touch $@

$(RIG_TOOLS)/python/installed: $(RIGS)/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
