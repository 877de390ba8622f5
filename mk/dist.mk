# The archive of a release, and the checks of every way to install.

RELEASE := ctf-wasm-$(VERSION)-$(shell rustc --print host-tuple)
STAGE := $(TARGET)/dist/$(RELEASE)
ARCHIVE := dist/$(RELEASE).tar.gz

.PHONY: dist check-install check-install-programs check-install-npm

# Laid out as a prefix, so that it can be unpacked over /usr/local.
dist: programs
	rm -rf $(STAGE)
	mkdir -p $(addprefix $(STAGE)/,bin lib/udev/rules.d share/man/man1 share/doc/ctf-wasm \
		share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d)
	set -e; for program in ctf hw-bridge; do \
		cp $(BIN)/$$program $(STAGE)/bin; \
		$(BIN)/$$program man-pages $(STAGE)/share/man/man1; \
		$(BIN)/$$program completions bash > $(STAGE)/share/bash-completion/completions/$$program; \
		$(BIN)/$$program completions zsh > $(STAGE)/share/zsh/site-functions/_$$program; \
		$(BIN)/$$program completions fish > $(STAGE)/share/fish/vendor_completions.d/$$program.fish; \
	done
	cp hw-bridge/*.rules $(STAGE)/lib/udev/rules.d
	mkdir -p $(STAGE)/share/ctf-wasm
	cp -R hw-bridge/recorder hw-bridge/recorder-example $(STAGE)/share/ctf-wasm
	cp -R README.md CHANGELOG.md docs LICENSE-* $(VIEWER) $(STAGE)/share/doc/ctf-wasm
	node ctf-wasm/notices.mjs ctf-cli hw-bridge > $(STAGE)/share/doc/ctf-wasm/NOTICES.txt
	tar -czf $(ARCHIVE) --owner 0 --group 0 -C $(dir $(STAGE)) $(RELEASE)

# They install the last commit, not the files as they are.
check-install: check-install-programs check-install-npm

check-install-programs: dist
	cd tests/install && ARCHIVE=$(abspath $(ARCHIVE)) python3 -m unittest --verbose test_archive test_cargo

# With NPM_TARGET_DIR, npm compiles the modules there and in earnest, for later steps to use.
check-install-npm: $(BINDGEN) | $(WASM_STD)
	cd tests/install && BINDGEN=$(abspath $(BINDGEN)) python3 -m unittest --verbose test_npm
