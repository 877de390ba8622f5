# Every target does its own set-up, inside the checkout where it can.

# The public test traces, the workloads and the firmware. Only `bench` and `check-*` need them.
SHARED ?= ../shared
BENCH_EVENTS ?= 10000000
BENCH_ROUNDS ?= 5
# With `checked`, as in CI, one build serves the tests and every other check.
PROFILE ?= release

TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/$(PROFILE)
VIEWER := dist/viewer.html
NATIVE := --locked --workspace --exclude ctf-wasm
WITH_VIEWER := --profile $(PROFILE) --features ctf-cli/viewer,hw-bridge/viewer
ifeq ($(PROFILE),checked)
TEST_BIN := $(BIN)
RUST_TESTS := cargo test $(NATIVE) $(WITH_VIEWER)
# Without the tests, the libraries would have other features, and be built again.
BUILD_PROGRAMS := cargo build $(NATIVE) $(WITH_VIEWER) --bins --tests
test-rust test-programs: $(VIEWER)
else
TEST_BIN := $(TARGET)/debug
RUST_TESTS := cargo test $(NATIVE)
BUILD_PROGRAMS := cargo build --locked $(WITH_VIEWER) --package ctf-cli --package hw-bridge
endif
WORKLOADS := $(TARGET)/workloads-$(BENCH_EVENTS)
DEMO := $(TARGET)/demo/capture
DEMO_BRIDGE := $(TARGET)/demo/hw-bridge
BUILD_DEMO := cargo build --locked --profile demo --package hw-bridge --package ctf-cli
BARE_TARGET := thumbv7m-none-eabi
BARE_STD := $(shell rustc --print sysroot)/lib/rustlib/$(BARE_TARGET)
WASI_TARGET := wasm32-wasip1
WASI_STD := $(shell rustc --print sysroot)/lib/rustlib/$(WASI_TARGET)
WASI_SUM := $(TARGET)/$(WASI_TARGET)/wasm/sum-integers.wasm
PYTHON_TOOLS := .tools/python
IN_FIRMWARE := cd ctf-wasm/example-firmware &&
FIRMWARE_BUILD := --locked --release --target-dir $(abspath $(TARGET))/firmware

define INSTALL_PYTHON_TOOLS
python3 -m venv $(@D)
$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
touch $@
endef

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: build programs demo demo-build demo-libraries test test-rust test-programs test-manual test-no-alloc lint lint-c linker
.PHONY: generated sum-integers bench bench-roam bench-live check-shared check-instructions check-limits valgrind
.PRECIOUS: $(TARGET)/workloads-%/hand-loop

include mk/web.mk mk/dist.mk mk/fuzz.mk mk/rigs.mk mk/rtl.mk mk/recorder.mk

export CTF_VIEWER_HTML := $(CURDIR)/$(VIEWER)

build: programs web-build

programs: linker $(VIEWER)
	$(BUILD_PROGRAMS)

# The programs embed the viewer, but their libraries can be built meanwhile.
demo-build: linker
	$(MAKE) --jobs $(VIEWER) demo-libraries
	$(BUILD_DEMO) --features ctf-cli/viewer,hw-bridge/viewer

demo-libraries:
	$(BUILD_DEMO)

demo: demo-build
	rm -rf $(DEMO)
	mkdir -p $(DEMO)
	$(DEMO_BRIDGE) simulate --firmware buggy --metadata $(DEMO)/metadata --duration 15min | { \
		read -r port && \
		$(DEMO_BRIDGE) capture --serial "$$port" --baud 921600 --metadata $(DEMO)/metadata \
			-o $(DEMO)/trace --serve --rules fixtures/sample.toml; }

test: test-no-alloc test-rust test-recorder test-manual test-released web-test

test-rust: linker
	$(RUST_TESTS)

# `ctf` and `hw-bridge`, as the Rust tests build them.
test-programs: linker
	$(RUST_TESTS) --no-run --quiet

test-manual: test-programs
	BIN=$(TEST_BIN) node --test --test-reporter=spec tests/manual/*.test.mjs

# The package's types for the analyses and its table of formats, from the Rust ones.
generated: linker
	WRITE_GENERATED=1 cargo test --locked --package ctf-analysis --package ctf-causes --package ctf-write generated

# It fails as soon as anything in the decoder's core uses `alloc` or `std`.
test-no-alloc: | $(BARE_STD)
	$(IN_FIRMWARE) cargo build $(FIRMWARE_BUILD)

lint: linker web-lint $(PYTHON_TOOLS)/installed | $(BARE_STD)
	python3 tests/structure/circles.py
	cargo fmt --all --check
	$(IN_FIRMWARE) cargo fmt --check
	cargo clippy $(NATIVE) --all-targets --features ctf-fuzz/targets -- --deny warnings
	$(IN_FIRMWARE) cargo clippy $(FIRMWARE_BUILD) -- --deny warnings
	$(PYTHON_TOOLS)/bin/ruff format --check tests fixtures
	$(PYTHON_TOOLS)/bin/ruff check tests fixtures
	$(PYTHON_TOOLS)/bin/mypy --strict --cache-dir $(TARGET)/mypy tests/bench tests/structure fixtures
	$(PYTHON_TOOLS)/bin/clang-format --dry-run --Werror $(RECORDER_SOURCES)
	$(PYTHON_TOOLS)/bin/shellcheck .ci/run $(RIGS)/*.sh

# A map of registers has members that nothing uses.
lint-c:
	@command -v cppcheck >/dev/null || { \
		echo 'This needs Cppcheck. Install it as root (Debian: apt-get install cppcheck).' >&2; exit 1; }
	cppcheck --quiet --error-exitcode=1 --enable=warning,style,performance,portability \
		--suppress=unusedStructMember $$(git ls-files '*.c' | grep -v recorder)
	$(MAKE) lint-recorder

# Built beside the programs, it has the same features and shares their libraries.
sum-integers: programs
	$(BUILD_PROGRAMS) --package ctf-bench

$(WASI_SUM): $(WASM_SOURCES) tests/bench/sum_integers.rs | $(WASI_STD)
	cargo build --locked --profile wasm --target $(WASI_TARGET) --package ctf-bench
	touch $@

bench: sum-integers $(WASI_SUM) $(addprefix $(WORKLOADS)/,shapes board/metadata freertos/metadata)
	@/usr/bin/python3 -c 'import bt2' || { \
		echo "The benchmarks need Babeltrace's bindings (Debian: apt-get install python3-bt2)." >&2; exit 1; }
	BENCH_ROUNDS=$(BENCH_ROUNDS) python3 tests/bench/run.py $(WORKLOADS) $(BIN) --wasi=$(WASI_SUM)

# The recorded counts are of the programs as CI builds them.
check-instructions: $(TARGET)/workloads-1000000/shapes valgrind
	$(MAKE) programs $(<D)/board/metadata PROFILE=checked
	python3 tests/bench/instructions.py $(<D) $(TARGET)/checked $(if $(RECORD),--record)

check-limits: programs valgrind
	python3 tests/bench/limits.py $(BIN)

# The large workloads take 7 GB of disk.
bench-roam: $(VIEWER) $(TARGET)/workloads-1000000/hand-loop $(TARGET)/workloads-100000000/hand-loop
	BENCH_ROUNDS=$(BENCH_ROUNDS) python3 tests/bench/viewer.py $(dir $(filter %/hand-loop,$^))

bench-live: programs $(TARGET)/workloads-100000000/hand-loop
	BIN=$(BIN) BENCH_ROUNDS=$(BENCH_ROUNDS) python3 tests/bench/live.py $(TARGET)/workloads-100000000/barectf-fixed

check-shared: programs $(NPM_TARBALL) | $(SHARED)/conformance
	$(SHARED)/conformance --ctf $(BIN)/ctf --disputed tests/disputed.tsv
	$(SHARED)/truth/check --bin $(BIN)
	SHARED=$(SHARED) BIN=$(BIN) python3 -m unittest discover --verbose tests/rigs
	SHARED=$(SHARED) BIN=$(BIN) node --test --test-reporter=spec --test-concurrency=1 tests/rigs/*.test.mjs

linker:
	@command -v cc >/dev/null || { \
		echo 'Rust needs a C linker. Install one as root (Debian: apt-get install gcc).' >&2; exit 1; }

valgrind:
	@command -v valgrind >/dev/null || { \
		echo 'This needs Valgrind. Install it as root (Debian: apt-get install valgrind).' >&2; exit 1; }

$(BARE_STD):
	rustup target add $(BARE_TARGET)

$(WASI_STD):
	rustup target add $(WASI_TARGET)

$(PYTHON_TOOLS)/installed: tests/requirements.txt
	$(INSTALL_PYTHON_TOOLS)

$(TARGET)/workloads-%/hand-loop: | $(SHARED)/conformance
	@for tool in gcc lttng babeltrace2 /usr/bin/time; do command -v $$tool >/dev/null || { \
		echo "The benchmarks need $$tool. Install their tools as root (Debian: apt-get install" \
			'gcc python3-venv lttng-tools liblttng-ust-dev babeltrace2 time).' >&2; exit 1; }; done
	sh $(SHARED)/workloads/make-workloads.sh $(@D) $*
	gcc -O2 -o $@ $(SHARED)/workloads/hand-loop.c

# The simulated board sends about 3,075 events a second.
$(TARGET)/workloads-%/board/metadata: | programs
	mkdir -p $(@D)-sent
	$(BIN)/hw-bridge simulate --file $(@D)-sent/stream --metadata $(@D)-sent/metadata --duration $$(($* / 3075))s
	$(BIN)/hw-bridge capture --file $(@D)-sent/stream --metadata $(@D)-sent/metadata -o $(@D) --force 2>/dev/null
	rm -r $(@D)-sent

$(TARGET)/workloads-%/shapes: $(TARGET)/workloads-%/hand-loop tests/bench/shapes.py
	python3 tests/bench/shapes.py $(@D) $(SHARED)/corpus/corpus.tar.xz $*
	touch $@

$(SHARED)/conformance:
	@echo 'The shared test material is not in $(SHARED). Set SHARED to its folder.' >&2; exit 1
