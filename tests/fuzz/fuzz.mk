# The fuzz targets. `units` links each with replay.c, so that the suite replays corpus/ without libFuzzer.
FUZZ_SECONDS ?= 600
FUZZ_NAMES := budget diff dump elf flags package source
FUZZ_PROGRAMS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%)
FUZZ_DRIVER := tests/fuzz/replay.c
FUZZ_LINK = $(call brief,tests)$(CC) $(COMMON) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(FUZZ_LDFLAGS) -o $@ $(filter-out %.h,$^)

.PHONY: fuzz fuzzers fuzz-programs $(FUZZ_NAMES:%=fuzz-%)

units fuzz-programs: $(FUZZ_PROGRAMS)

$(FUZZ_PROGRAMS): tests/fuzz/fuzz.c tests/fuzz/fuzz.h $(FUZZ_DRIVER)

$(BUILD)/tests/fuzz/elf: tests/fuzz/elf.c $(addprefix shim/elf/,symbols.c file.c debug_file.c loaded.c) shim/base/common.c $(wildcard shim/base/*.h)
	@mkdir -p $(@D)
	$(FUZZ_LINK) -Ishim -Wl,--wrap=system_call

$(BUILD)/tests/fuzz/%: tests/fuzz/%.c $(REPORTER_PARTS)
	@mkdir -p $(@D)
	$(FUZZ_LINK) $(REPORTER_FLAGS) $(REPORTER_LIBS)

fuzz: $(FUZZ_NAMES:%=fuzz-%) ## fuzz each parser for FUZZ_SECONDS (600), with clang; fuzz-dump and so on pick one

# glibc's obstack macros add to a null pointer, which clang counts as an overflow.
fuzzers: all
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='$(SANITIZE) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link' \
		FUZZ_LDFLAGS=-fsanitize=fuzzer FUZZ_DRIVER=tests/fuzz/numbers.c fuzz-programs
	BUILD=$(abspath $(BUILD)) tests/fuzz/seed $(BUILD)/fuzz/corpus

# An input that fails is left as $(BUILD)/fuzz/NAME-crash-*. With its fix, it goes into corpus/NAME.
$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzzers
	$(BUILD)/fuzz/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/fuzz/$*- $(BUILD)/fuzz/corpus/$* $(wildcard tests/fuzz/corpus/$*)
