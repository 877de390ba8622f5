# The fuzzers. They need a C++ compiler. Their corpora and findings stay in target/fuzz.

FUZZ_SECONDS ?= 300
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.rs)))
FUZZING := $(abspath $(TARGET))/fuzz
CARGO_FUZZ := .tools/fuzz/bin/cargo-fuzz
FUZZ_BIN := $(FUZZING)/$(shell rustc --print host-tuple)/release

.PHONY: fuzz fuzzers

fuzz: $(FUZZERS:%=fuzz-%)

# An input fails if it takes over 5 s or 1 GiB, as well as by a panic.
fuzz-%: fuzzers
	mkdir -p $(FUZZING)/findings
	$(FUZZ_BIN)/$* $(FUZZING)/corpus/$* -artifact_prefix=$(FUZZING)/findings/$*- \
		-max_total_time=$(FUZZ_SECONDS) -timeout=5 -rss_limit_mb=1024 -verbosity=0 \
		-max_len=$(if $(filter baseline,$*),65536,16384) -print_final_stats=1

# No sanitizer: the libraries have no `unsafe`, and so the fuzzers are faster and need no nightly Rust.
fuzzers: $(CARGO_FUZZ) $(FUZZING)/corpus/archive/sensors.zip
	CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=2 CARGO_PROFILE_RELEASE_DEBUG=false \
		$(CARGO_FUZZ) build --fuzz-dir tests/fuzz --target-dir $(FUZZING) --features libfuzzer \
		--sanitizer none --debug-assertions --release
	cargo run --locked --package ctf-fuzz --example write-seeds --config profile.dev.opt-level=0 $(FUZZING)/corpus

$(FUZZING)/corpus/archive/sensors.zip:
	mkdir -p $(@D)
	cd fixtures/ctf2 && for form in tar tar.gz tar.bz2 tar.xz; do \
		python3 -m tarfile --create $(@D)/sensors.$$form sensors; done
	-zstd --quiet --force $(@D)/sensors.tar
	cd fixtures/ctf2 && python3 -m zipfile --create $@ sensors

$(CARGO_FUZZ): | linker
	cargo install cargo-fuzz --locked --version 0.13.2 --root .tools/fuzz --debug --config profile.dev.debug=false
