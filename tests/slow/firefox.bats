#!/usr/bin/env bats
# Runs the tests of the html page in Firefox, which takes several times as long to start as Chromium.
# bats file_tags=slow
load ../e2e/helpers

@test "firefox: the page passes the tests that it passes in Chromium" {
    command -v firefox-esr >/dev/null || skip "firefox-esr is not installed"
    PAGE_BROWSER=firefox "$BATS_ROOT/bin/bats" --print-output-on-failure "$ROOT/tests/e2e/page.bats" 3>&-
}
