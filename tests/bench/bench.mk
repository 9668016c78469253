# Speed, scale and calibration. Each prints a table for countalloc-performance(7), and fails if a target is missed.

WORKLOADS := $(addprefix $(BUILD)/tests/workloads/,changing churn flaky live windows spread)
MEASURE := BUILD=$(abspath $(BUILD)) python3 -B

.PHONY: bench scale calibrate

bench: all $(WORKLOADS) ## time the shim beside memusage, heaptrack and DHAT; ONLY=counting picks a part
	$(MEASURE) tests/bench/bench.py $(ONLY)

scale: all $(WORKLOADS) ## check that time and memory grow no faster than the job; ONLY=gates picks a part
	$(MEASURE) tests/bench/scale.py $(ONLY)

calibrate: all $(WORKLOADS) ## count false alarms and catches, on flaky counts and on time
	$(MEASURE) tests/bench/calibrate.py

$(BUILD)/tests/workloads/%: tests/workloads/%.c shim/countalloc.h
	@mkdir -p $(@D)
	$(call brief,workloads)$(CC) -std=gnu11 -O2 -g -fomit-frame-pointer -pthread -Ishim -o $@ $<
