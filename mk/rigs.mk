# Emulated hardware, the readers of exported files, and the bridge for the systems that CI does not run on.

RIGS := tests/rigs/emulated
RIG_TOOLS := .tools/rigs
MACOS := aarch64-apple-darwin
WINDOWS := x86_64-pc-windows-gnu
CHECK_BRIDGE := cargo clippy --locked --package hw-bridge
TARGET_STDS := $(shell rustc --print sysroot)/lib/rustlib

CONSUMERS := tests/rigs/consumers
CONSUMER_TOOLS := .tools/consumers

.PHONY: rig-tools rust-targets check-rigs check-exports check-targets

rig-tools: $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed $(CONSUMER_TOOLS)/installed

rust-targets: $(WASM_STD) $(BARE_STD) $(TARGET_STDS)/$(MACOS) $(TARGET_STDS)/$(WINDOWS)

check-rigs: programs $(RIG_TOOLS)/unpacked $(RIG_TOOLS)/python/installed | $(BARE_STD)
	SHARED=$(SHARED) BIN=$(BIN) RIG_TOOLS=$(RIG_TOOLS) python3 -m unittest discover --verbose $(RIGS)

check-exports: programs $(CONSUMER_TOOLS)/installed | $(SHARED)/conformance
	@command -v vcd2fst >/dev/null || { \
		echo 'This needs GTKWave. Install it as root (Debian: apt-get install gtkwave).' >&2; exit 1; }
	SHARED=$(SHARED) BIN=$(BIN) $(CONSUMER_TOOLS)/bin/python -m unittest discover --verbose $(CONSUMERS)

# libusb's C needs Apple's SDK, so for macOS its build script is left out and only Rust is checked.
check-targets: | $(TARGET_STDS)/$(MACOS) $(TARGET_STDS)/$(WINDOWS)
	@command -v x86_64-w64-mingw32-gcc >/dev/null || { echo 'libusb for Windows needs MinGW.' \
		'Install it as root (Debian: apt-get install gcc-mingw-w64-x86-64-win32).' >&2; exit 1; }
	$(CHECK_BRIDGE) --target $(WINDOWS) -- --deny warnings
	$(CHECK_BRIDGE) --target $(MACOS) --config 'target.$(MACOS)."usb-1.0".rustc-link-lib=[]' \
		-- --deny warnings

$(TARGET_STDS)/$(MACOS) $(TARGET_STDS)/$(WINDOWS):
	rustup target add $(@F)

$(RIG_TOOLS)/unpacked: $(RIGS)/unpack-tools.sh
	@command -v apt-get >/dev/null || { echo 'The rigs need Debian 12 on x86-64.' >&2; exit 1; }
	rm -rf $(@D)/root $(@D)/packages
	$< $(@D)
	touch $@

$(RIG_TOOLS)/python/installed: $(RIGS)/requirements.txt
	$(INSTALL_PYTHON_TOOLS)

$(CONSUMER_TOOLS)/installed: $(CONSUMERS)/requirements.txt
	$(INSTALL_PYTHON_TOOLS)
