# Testing and measuring. Included by the Makefile, as is every tests/*/*.mk.

UNITS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/*.c)))
REPORTER_PARTS := $(filter-out $(BUILD)/reporter/cli/main.o,$(REPORTER_OBJECTS))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test test-slow units sanitized lint self-check

test: all units ## run the tests; TESTS=tests/e2e/NAME.bats picks some
	+@BUILD=$(abspath $(BUILD)) tests/run $(TESTS)

test-slow: all units ## run the slower checks: tests/slow, and the tests with the tag "slow"
	+@BUILD=$(abspath $(BUILD)) BATS_TEST_TIMEOUT=1800 tests/run --filter-tags slow tests/e2e tests/slow

units: $(UNITS)

$(BUILD)/tests/unit/%: tests/unit/%.c $(REPORTER_PARTS)
	@mkdir -p $(@D)
	$(call brief,tests)$(CC) $(COMMON) $(CPPFLAGS) $(CFLAGS) $(REPORTER_FLAGS) $(LDFLAGS) -o $@ $^ $(REPORTER_LIBS) -lcmocka

sanitized: all ## run the reporter's tests under ASan and UBSan
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' $(BUILD)/sanitized/allocdiff units
	cp $(BUILD)/libcountalloc.so $(BUILD)/sanitized/
	BUILD=$(abspath $(BUILD))/sanitized ASAN_OPTIONS=detect_leaks=0:exitcode=99 UBSAN_OPTIONS=exitcode=99 \
		tests/run --filter-tags reporter tests/e2e

lint: ## run clang-format, clang-tidy, shellcheck, mandoc and actionlint
	.ci/lint -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"'

self-check: all ## gate the reporter's own allocations; UPDATE=--update tightens the budget
	$(BUILD)/allocdiff run -o $(BUILD)/self.dump -- $(BUILD)/allocdiff --allow-same-build --format json \
		tests/samples/v1/run.dump tests/samples/v1/run.dump >/dev/null 2>&1
	$(BUILD)/allocdiff check $(UPDATE) tests/reporter-budget.json $(BUILD)/self.dump

include $(wildcard tests/*/*.mk)
