/* Guesses from a name whether it belongs to the tests. */
#pragma once

#include <stdbool.h>

/* Whether a path or an identifier has the word test, unittest or bench in one of its usual spellings, as in
 * tests/, api_test/, testdata/, ParserTest.cpp, xmltest.cpp and benches/, but not latest.c. Nothing in a
 * hidden folder, such as .github, does. */
bool name_suggests_tests(const char *name);
