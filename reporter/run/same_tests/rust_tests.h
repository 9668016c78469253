/* The tests inside a Rust source file: its #[cfg(test)] items and #[test] functions. */
#pragma once

#include <stdbool.h>

/* Returns the text of `head` with the test items of `base` in place of its own, or NULL if they differ only
 * in comments and white space. All other code stays on the lines where `head` has it. Takes any text. */
const char *rust_tests_restore(const char *base, const char *head);

/* Whether the text has `#[cfg(test)] mod NAME;`, which makes that module's files test files. */
bool rust_tests_declare_module(const char *text, const char *name);
