.PHONY: demo

demo: all ## catch a regression in a small program, and name its line
	@CC='$(CC)' tests/demo/run $(BUILD)
