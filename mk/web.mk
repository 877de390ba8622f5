# The WebAssembly bindings, the npm package and the viewer. Every target does its own set-up.

CHROMIUM ?= $(firstword $(foreach name,chromium chromium-browser google-chrome,$(shell command -v $(name))))
CHROMEDRIVER ?= $(shell command -v chromedriver)
export CHROMIUM

VERSION := $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' package.json)
NPM_TARBALL := dist/ctf-wasm-$(VERSION).tgz

WASM_TARGET := wasm32-unknown-unknown
WASM_CARGO_FLAGS := --locked --package ctf-wasm --target $(WASM_TARGET)
WASM_STD := $(shell rustc --print sysroot)/lib/rustlib/$(WASM_TARGET)
WASM_BUILT := $(or $(CARGO_TARGET_DIR),target)/$(WASM_TARGET)/wasm/ctf_wasm.wasm
LITE_BUILT := $(subst /wasm/,/wasm-lite/,$(WASM_BUILT))
WASM_SOURCES := .cargo/config.toml Cargo.toml Cargo.lock \
	$(shell find ctf-wasm/Cargo.toml ctf-wasm/src ctf-wasm/crates -type f -path '*/src/*' -o -name Cargo.toml)
BINDGEN_VERSION := $(shell sed -n '/^name = "wasm-bindgen"$$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
BINDGEN_ROOT := .tools/wasm-bindgen-$(BINDGEN_VERSION)
BINDGEN_ON_PATH := $(shell wasm-bindgen --version 2>/dev/null | grep -Fqx 'wasm-bindgen $(BINDGEN_VERSION)' && command -v wasm-bindgen)
BINDGEN := $(or $(BINDGEN_ON_PATH),$(BINDGEN_ROOT)/bin/wasm-bindgen)
WASM_BOUND := ctf-wasm/js/generated/bindings_bg.wasm
LITE_BOUND := ctf-wasm/js/generated/lite/bindings_bg.wasm
BIND = $(BINDGEN) $< --out-dir $(@D) --out-name bindings --target web --omit-default-module-path \
	--remove-name-section --remove-producers-section
NODE_MODULES := node_modules/.package-lock.json
# The part of the package that the viewer needs, and the whole of it.
NPM_FULL := dist/package/ctf.wasm
NPM_PACKAGE := dist/package/ctf-lite.wasm
NPM_NOTICES := dist/NOTICES.txt

WASM_TEST := CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER='$(abspath $(BINDGEN))-test-runner' \
	cargo test $(WASM_CARGO_FLAGS) --test bindings --config profile.dev.opt-level=0

.PHONY: web-build web-package web-test web-test-wasm web-test-npm web-test-logic web-test-browser web-lint
.PHONY: test-released

web-build: $(VIEWER) $(NPM_TARBALL)

# What npm packs.
web-package: $(VIEWER) $(NPM_PACKAGE) $(NPM_NOTICES)

web-test: web-test-wasm web-test-npm web-test-logic web-test-browser

web-test-wasm: $(BINDGEN) | $(WASM_STD)
	$(WASM_TEST)

web-test-npm: $(NPM_TARBALL) test-programs
	BIN=$(TEST_BIN) node --test --test-reporter=spec tests/npm/*.test.mjs

# The examples of the released manual. Those in Rust are doctests, and the links are browser tests.
test-released: $(NPM_TARBALL) test-programs
	BIN=$(TEST_BIN) node --test --test-reporter=spec tests/released/*.test.mjs

web-test-logic: $(NPM_FULL)
	node --test --test-reporter=spec tests/page-logic/*.test.mjs

web-test-browser: $(VIEWER) $(NPM_TARBALL) $(BINDGEN) test-programs
ifneq ($(and $(shell command -v '$(CHROMIUM)'),$(shell command -v '$(CHROMEDRIVER)')),)
	node tests/browser/webdriver.mjs > .tools/webdriver.json
	WASM_BINDGEN_USE_BROWSER=1 CHROMEDRIVER='$(CHROMEDRIVER)' \
		WASM_BINDGEN_TEST_WEBDRIVER_JSON='$(CURDIR)/.tools/webdriver.json' $(WASM_TEST)
	BIN=$(TEST_BIN) node --test --test-reporter=spec --test-concurrency=1 tests/browser/*.test.mjs
else
	@echo '*** $(if $(filter true,$(CI)),FAILED,SKIPPED): the browser tests need Chromium and chromedriver.' \
		'Install them as root (Debian: apt-get install chromium chromium-driver),' \
		'or set CHROMIUM and CHROMEDRIVER to their paths. ***' >&2
	@test '$(CI)' != true
endif

web-lint: $(NPM_PACKAGE) | $(WASM_STD)
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc --project ctf-wasm/js --noEmit
	node_modules/.bin/tsc --project www
	node_modules/.bin/tsc --project www/server
	@cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
	cargo clippy $(WASM_CARGO_FLAGS) --all-targets -- --deny warnings
	cargo clippy $(WASM_CARGO_FLAGS) --no-default-features -- --deny warnings

$(WASM_STD):
	rustup target add $(WASM_TARGET)

# Unoptimised and without TLS, it builds in a fraction of the time and is still fast enough.
$(BINDGEN_ROOT)/bin/wasm-bindgen: | linker
	cargo install wasm-bindgen-cli --version $(BINDGEN_VERSION) --root $(BINDGEN_ROOT) \
		--bin wasm-bindgen --bin wasm-bindgen-test-runner --no-default-features \
		--debug --config profile.dev.debug=false

# Without --ignore-scripts, the package's `prepare` would call make again.
$(NODE_MODULES): package-lock.json
	npm ci --ignore-scripts
	touch $@

$(WASM_BUILT): $(WASM_SOURCES) | $(WASM_STD) linker
	cargo build $(WASM_CARGO_FLAGS) --profile wasm
	touch $@

# Cargo skips link-time optimisation for a crate that is an rlib too, and this module must be small.
$(LITE_BUILT): $(WASM_SOURCES) | $(WASM_STD) linker
	cargo rustc $(WASM_CARGO_FLAGS) --profile wasm-lite --no-default-features --crate-type cdylib
	touch $@

$(WASM_BOUND): $(WASM_BUILT) $(BINDGEN)
	$(BIND)

$(LITE_BOUND): $(LITE_BUILT) $(BINDGEN)
	$(BIND)

$(NPM_FULL): $(WASM_BOUND) $(NODE_MODULES) package.json tsconfig.base.json \
		$(shell find ctf-wasm/js -name generated -prune -o -type f -print)
	node ctf-wasm/js/build.mjs full

$(NPM_PACKAGE): $(NPM_FULL) $(LITE_BOUND)
	node ctf-wasm/js/build.mjs rest

$(NPM_NOTICES): ctf-wasm/notices.mjs Cargo.lock $(NODE_MODULES)
	mkdir -p $(@D)
	node $< > $@

$(NPM_TARBALL): $(VIEWER) $(NPM_PACKAGE) $(NPM_NOTICES) $(wildcard docs/* README.md CHANGELOG.md LICENSE*)
	npm pack --ignore-scripts --loglevel warn --pack-destination $(@D)

$(VIEWER): $(NPM_FULL) www/build.mjs www/tsconfig.json $(wildcard fixtures/sample.*) $(shell find www/src www/server -type f)
	node www/build.mjs
