#!/usr/bin/env bats
# bats file_tags=reporter
# --gate waste, accepted causes, and the headline, in every format.
# shellcheck disable=SC2030,SC2031 # each test is a subshell, in which bats sets $output
load helpers
load ../fixtures/project/repository

# recorded DUMP [NAME=VALUE...]: a run of the inventory's tests.
recorded() {
    env "${@:2}" allocdiff run -o "$1" --stacks=waste --tests='test_*' -- "$BATS_FILE_TMPDIR/inventory"
}

setup_file() {
    compile "$BATS_FILE_TMPDIR/inventory" "$FIXTURES/gate/inventory.c" -O0
    recorded "$BATS_FILE_TMPDIR/base.dump"
}

# judged STATUS 'NAME=VALUE...' [FLAGS...]: compares a run with those settings with the plain one.
judged() {
    local settings
    read -ra settings <<<"$2"
    recorded head.dump "${settings[@]}"
    run "-$1" --separate-stderr allocdiff "$BATS_FILE_TMPDIR/base.dump" head.dump "${@:3}"
}

accept_lines() {
    grep '^Allocdiff-Accept: ' <<<"$output"
}

@test "a leak fails by default and under --gate waste, and is called a leak" {
    judged 1 LOST=1
    has "${lines[0]}" " tests: a leak"
    same "${lines[-1]}" "Allocdiff-Accept: lose_blocks +1 allocs +40 B +40 B held"
    judged 1 LOST=1 --gate waste
    has "${lines[0]}" ": a leak"
}

@test "larger blocks fail by default, and pass under --gate waste, where they are still reported" {
    judged 1 WIDER=8
    has "${lines[0]}" ": no waste"
    judged 0 WIDER=8 --gate waste
    has "${lines[0]}" "NO REGRESSION"
    has "${lines[0]}" ": no waste"
    has "$output" "make_items"
    lacks "$output" "Allocdiff-Accept"
}

@test "--gate waste fails from 8 wasted blocks in one window" {
    judged 0 COPIES=7 --gate waste
    has "${lines[0]}" ": too little waste (duplicate) to fail"
    judged 1 COPIES=8 --gate waste
    has "${lines[0]}" ": waste (duplicate)"
    same "$(accept_lines)" "Allocdiff-Accept: compare_items +8 allocs +128 B"
}

@test "--gate waste fails from 4 KB that are never written" {
    judged 0 SPARE=4095 --gate waste
    judged 1 SPARE=4096 --gate waste
    has "${lines[0]}" ": waste (unused)"
}

@test "--gate waste fails when the total rises by more than both the percentage and the amount" {
    judged 0 ITEMS=201 --gate waste
    judged 1 ITEMS=202 --gate waste
    has "${lines[0]}" ": no waste, but the total rose by more than 10%"
    same "$(accept_lines)" "Allocdiff-Accept: make_items +202 allocs +3232 B"
    judged 0 ITEMS=100 --gate waste --alloc-threshold 1
    judged 1 ITEMS=101 --gate waste --alloc-threshold 1
    judged 0 WIDER=50 --gate waste
    judged 1 WIDER=51 --gate waste
}

@test "a threshold for the total does not let waste pass" {
    judged 1 COPIES=8 --gate waste --alloc-threshold 500
}

@test "under --gate waste only the causes that fail get an accept line" {
    judged 1 'COPIES=8 WIDER=1' --gate waste
    same "$(accept_lines)" "Allocdiff-Accept: compare_items +8 allocs +128 B"
}

@test "an axis that is named beside waste stays exact" {
    judged 0 WIDER=1 --gate waste,allocs
    judged 1 ITEMS=1 --gate waste,allocs
}

@test "a rise with no evidence of waste is exit 2 under --gate waste" {
    allocdiff run -o base.dump --stacks=live --tests='test_*' -- "$BATS_FILE_TMPDIR/inventory"
    ITEMS=1 allocdiff run -o head.dump --stacks=live --tests='test_*' -- "$BATS_FILE_TMPDIR/inventory"
    refused "record both sides with --stacks=waste" base.dump head.dump --gate waste
    run -0 allocdiff head.dump base.dump --gate waste
}

@test "the second line gives the whole suite beside the worst test, and a trade-off reads as one" {
    judged 1 'ITEMS=1 FEWER=701'
    has "${lines[0]}" ": a trade-off, with no waste"
    same "${lines[1]}" "all tests: -700 allocs (-35%), -11,200 B (-35%); worst, test_small: +1 alloc (+10%), +16 B (+10%)"
    judged 0 'ITEMS=1 FEWER=701' --gate waste
    same "${lines[0]}" "IMPROVED  1 of 2 tests: a trade-off, with no waste"
    judged 0 'ITEMS=9 FEWER=1' --gate waste
    same "${lines[0]}" "NO REGRESSION  2 tests, 1 improved: no waste"
}

@test "the lines that a report ends with accept it, and each is needed" {
    local pasted
    judged 1 'WIDER=8 COPIES=2 LOST=3'
    mapfile -t pasted < <(accept_lines)
    same "${#pasted[@]}" 3
    same "${lines[-1]}" "${pasted[2]}"
    judged 0 'WIDER=8 COPIES=2 LOST=3' --accept "${pasted[0]}" --accept "${pasted[1]}" --accept "${pasted[2]}"
    has "${lines[0]}" "2 accepted"
    has "$output" "accepted by --accept: lose_blocks +3 allocs +120 B +120 B held"
    judged 1 'WIDER=8 COPIES=2 LOST=3' --accept "${pasted[0]}" --accept "${pasted[2]}"
    same "$(accept_lines)" "${pasted[1]}"
}

@test "a cause is accepted up to its amounts, summed over the windows" {
    judged 0 WIDER=8 --accept 'make_items +16080 B'
    judged 1 WIDER=8 --accept 'make_items +16079 B'
    has "$output" "--accept 'make_items +16079 B' is too little: the rise is make_items +16080 B"
    judged 1 WIDER=8 --accept 'make_items +16000 B' --accept 'make_items +16000 B'
    judged 1 'WIDER=8 COPIES=1' --accept 'make_items +9999 allocs +999999 B'
}

@test "memory that stays allocated needs its own amount" {
    for gate in allocs,bytes,net waste; do
        judged 1 LOST=2 --gate $gate --accept 'lose_blocks +2 allocs +80 B'
        judged 0 LOST=2 --gate $gate --accept 'lose_blocks +2 allocs +80 B +80 B held'
    done
}

@test "a block that one window allocates and another no longer frees is counted once" {
    recorded base.dump CACHE=1
    recorded head.dump CACHE=1 FORGET=1
    run -1 allocdiff base.dump head.dump --gate waste
    has "${lines[0]}" ": a leak"
    same "$(accept_lines)" "Allocdiff-Accept: test_small +4 B held"
    run -1 allocdiff base.dump head.dump
    has "${lines[0]}" ": more memory held"
}

@test "an accept line holds in an unstable window, give or take its range" {
    local n
    for n in 1 2 3; do
        recorded base.$n.dump COPIES=$n
        recorded head.$n.dump COPIES=$n ITEMS=$((99 + n))
    done
    run -0 allocdiff --base base.*.dump --head head.*.dump --gate allocs --accept 'make_items +100 allocs'
    run -1 allocdiff --base base.*.dump --head head.*.dump --gate allocs --accept 'make_items +90 allocs'
}

@test "an accepted cause is left out of the total" {
    judged 0 'ITEMS=900 COPIES=1' --gate waste --accept 'make_items +900 allocs +14400 B'
    has "${lines[0]}" "1 accepted"
}

@test "an accept line may be typed with commas, tabs, no-break spaces or another case" {
    judged 0 'WIDER=8 ITEMS=1' --accept $'allocdiff-accept:\tmake_items\xc2\xa0+1 alloc,  +16,104 b\r'
}

@test "a value that accepts nothing gets a note that says why" {
    judged 1 ITEMS=1 --accept make_items --accept 'make_items +1 allocations' --accept 'gone +1 allocs' --accept 'x*'
    has "$output" "--accept make_items matches no window, and a cause needs its amounts, as in make_items +1 allocs +16 B"
    has "$output" "--accept 'make_items +1 allocations' matches no window, and a cause needs"
    has "$output" "--accept 'gone +1 allocs' matches nothing: no cause of a rise has that name"
    has "$output" "--accept 'x*' matches nothing"
    judged 0 ITEMS=1 --accept 'test:*'
    lacks "$output" "matches no"
}

@test "without causes, a report offers each window's own name" {
    allocdiff run -o base.dump --tests='test_*' -- "$BATS_FILE_TMPDIR/inventory"
    WIDER=1 allocdiff run -o head.dump --tests='test_*' -- "$BATS_FILE_TMPDIR/inventory"
    run -1 allocdiff base.dump head.dump
    same "$(accept_lines | sort | xargs)" \
        "Allocdiff-Accept: test:inventory/test_large Allocdiff-Accept: test:inventory/test_small"
}

@test "every format has the accept line" {
    for format in text json markdown junit github html sarif; do
        judged 1 COPIES=8 --gate waste --format $format
        has "$output" "Allocdiff-Accept: compare_items +8 allocs +128 B"
        lacks "$output" "Allocdiff-Accept: test:"
    done
}

@test "JSON says of each cause whether it fails, and gives the totals" {
    judged 1 'COPIES=8 WIDER=1 LOST=1' --gate waste --accept 'lose_blocks +1 allocs +40 B +40 B held' --format json
    same "$(jq -c '[.causes[] | [.function, .kind, .fails, .accepted]] | sort' <<<"$output")" \
        '[["compare_items","duplicate",true,false],["lose_blocks","leak",false,true],["make_items","larger",false,false]]'
    same "$(jq -c '[.totals[][], .thresholds.allocPct]' <<<"$output")" \
        '[2010,32160,0,2019,34338,40,10]'
    same "$(jq -c .accepts <<<"$output")" '[{"value":"lose_blocks +1 allocs +40 B +40 B held","commit":null}]'
}

@test "SARIF has each cause at its line, with its cure, as an error only if it fails" {
    judged 1 'COPIES=8 WIDER=1' --gate waste --format sarif
    local results='[.runs[0].results[] | [.ruleId, .level, .locations[0].physicalLocation.region.startLine]] | sort'
    same "$(jq -c "$results" <<<"$output")" "[[\"duplicate\",\"error\",$(line_of 'char \*copy' "$FIXTURES/gate/inventory.c")],\
[\"larger\",\"note\",$(line_of 'char \*item =' "$FIXTURES/gate/inventory.c")]]"
    has "$(jq -r '.runs[0].results[] | select(.ruleId == "duplicate").message.text' <<<"$output")" "Borrow the original"
    same "$(jq -c '[.version, [.runs[0].tool.driver.rules[].id] - [.runs[0].results[].ruleId]]' <<<"$output")" '["2.1.0",[]]'
}

@test "SARIF has each finding of a run at its line, and an error as a failed invocation" {
    recorded head.dump COPIES=8
    run -0 allocdiff show head.dump --format sarif
    same "$(jq '.runs[0].results[] | select(.ruleId == "duplicate").locations[0].physicalLocation.region.startLine' \
        <<<"$output")" "$(line_of 'char \*copy' "$FIXTURES/gate/inventory.c")"
    run -2 --separate-stderr allocdiff missing.dump head.dump --format sarif
    same "$(jq -c '.runs[0] | [.invocations[0].executionSuccessful, .results]' <<<"$output")" '[false,null]'
}

@test "--update raises a budget for an accepted cause, and for no other" {
    allocdiff check --update budget.json "$BATS_FILE_TMPDIR/base.dump"
    recorded head.dump ITEMS=2 COPIES=1
    run -1 allocdiff check budget.json head.dump --update --accept 'make_items +2 allocs +32 B'
    same "$(accept_lines)" "Allocdiff-Accept: compare_items +1 allocs +16 B"
    same "$(jq -c '.windows["test:inventory/test_small"]' budget.json)" '{"allocs":10,"bytes":160,"net":0}'
    run -0 allocdiff check budget.json head.dump --update --accept 'make_items +2 allocs +32 B' --accept "${lines[-1]}"
    same "$(jq -c '.windows["test:inventory/test_small"]' budget.json)" '{"allocs":13,"bytes":208,"net":0}'
}

@test "a budget with no limit on net passes a leak, until --update writes one" {
    echo '{"version": 1, "windows": {"test:*": {"allocs": 9999}}}' >budget.json
    recorded head.dump LOST=1
    run -0 allocdiff check budget.json head.dump
    allocdiff check --update budget.json "$BATS_FILE_TMPDIR/base.dump"
    run -1 allocdiff check budget.json head.dump
}

@test "a trailer accepts its cause and names its commit, but a later leak in that function fails" {
    local gate=(allocdiff git main --runs 1 --build 'gcc -g -fno-builtin inventory.c -o inventory' --tests='test_*')
    git init -q -b main project && cd project
    cp "$FIXTURES/gate/inventory.c" .
    commit && git checkout -q -b topic
    sed -i 's/size = 16 +/size = 24 +/' inventory.c
    run -1 "${gate[@]}" -- ./inventory
    commit "Give items a name" -m "$(accept_lines)"
    run -0 "${gate[@]}" -- ./inventory
    has "$output" "accepted by commit $(git rev-parse --short=12 HEAD): make_items +16080 B"
    sed -i 's/^    const size_t size = .*/&\n    memset(malloc(1), 0, 1);/' inventory.c
    run -1 "${gate[@]}" -- ./inventory
    has "${lines[0]}" "a leak"
}

@test "a leak on a new line fails though only a new test executable reaches it" {
    git init -q -b main project && cd project
    mkdir tests
    printf '#include <string.h>\nint length(const char *text) { return (int)strlen(text); }\n' >lib.c
    echo 'int length(const char *); void test_old(void) { length("a"); } int main(void) { test_old(); }' >tests/old.c
    commit && git checkout -q -b topic
    echo 'int first(const char *text) { char *copy = strdup(text); return copy[0]; }' >>lib.c
    echo 'int first(const char *); void test_new(void) { first("a"); } int main(void) { test_new(); }' >tests/new.c
    # shellcheck disable=SC2016 # these shells expand the words
    run -1 allocdiff git main --runs 1 --gate waste --tests='test_*' \
        --build 'for t in tests/*.c; do gcc -g $t lib.c -o $t.run; done' -- sh -c 'for t in tests/*.run; do $t; done'
    same "${lines[0]}" "REGRESSED  1 of 2 tests, 1 new: a leak"
    same "$(accept_lines)" "Allocdiff-Accept: first +1 allocs +2 B +2 B held"
}

@test "under --gate waste, a block that base keeps and head loses fails, though no figure changes" {
    cat >keeps.c <<'END'
#include <stdlib.h>
void *kept[2];
int step;
void keep(int slot) { kept[slot] = calloc(1, 4); }
void test_keep(void) { keep(0), keep(step); }
int main(int count, char **words) { step = atoi(words[1]), test_keep(); }
END
    compile keeps keeps.c -O0
    echo 'void *calloc(long, long), *kept; void test_other(void) { kept = calloc(1, SIZE); } int main(void) { test_other(); }' >other.c
    compile other_base other.c -O0 -DSIZE=1 && compile other_head other.c -O0 -DSIZE=2
    local gate=(allocdiff ab --gate waste --runs 1 --allow-same-build)
    run -1 "${gate[@]}" --base './keeps 1' --head './keeps 0'
    has "${lines[0]}" ": a leak"
    same "$(accept_lines)" "Allocdiff-Accept: keep +4 B held"
    run -0 "${gate[@]}" --base './keeps 1' --head './keeps 0' --accept "${lines[-1]}"
    run -0 "${gate[@]}" --base './keeps 0' --head './keeps 00'
    mkdir base head && mv other_base base/other && mv other_head head/other
    run -1 "${gate[@]}" --tests='test_*' --base './keeps 1; base/other' --head './keeps 0; head/other'
    same "$(accept_lines)" "Allocdiff-Accept: keep +4 B held"
    allocdiff run -o base.dump -- ./keeps 1
    allocdiff run -o head.dump -- ./keeps 0
    run -0 allocdiff --gate waste base.dump head.dump
    has "$output" "process:keeps keeps memory, and was not searched for leaks"
}

@test "a longer list of tests does not excuse a leak in the set-up" {
    cat >suite.c <<'END'
#include <stdlib.h>
void test_old(void) {}
void test_new(void) {}
int main(int count, char **words) {
    void *kept = calloc(1, 1000), *block = malloc(4);
    test_old();
    if (count > 1) test_new(); else free(block);
    return !kept || !words;
}
END
    compile suite suite.c -O0
    run -1 allocdiff ab --tests='test_*' --runs 1 --base ./suite --head './suite more'
}

@test "if the look for waste fails and nothing rose, --gate waste says so, and --strict gives no verdict" {
    echo 'void *malloc(long), free(void *); int main(void) { void **list = malloc(64); free(list[3]); }' >reads.c
    compile reads reads.c
    local gate=(allocdiff ab --gate waste --runs 1 --allow-same-build --base ./reads --head ./reads)
    run -0 "${gate[@]}"
    has "$output" "the rerun with stacks failed"
    run -2 "${gate[@]}" --strict
    has "$output" "could not search for leaks"
}
