#!/usr/bin/env bats
# bats file_tags=reporter
# What users of the first release rely on still works: its dumps, budgets, JSON reports and header.
# The release itself wrote the samples, through tests/samples/record. If a test here fails, fix the code and
# leave the samples as they are.
# shellcheck disable=SC2030,SC2031 # each test is a subshell, in which bats sets $output
load helpers

SAMPLES=$ROOT/tests/samples/v1
SIGNAL_WINDOW=(--env COUNTALLOC_SIGNAL=USR2 --env COUNTALLOC_WINDOWS=request:2)

# The program includes the released header, which lies beside it.
setup_file() {
    compile "$BATS_FILE_TMPDIR/program" "$SAMPLES/program.c"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$SAMPLES"/*.dump "$SAMPLES"/*-budget.json "$BATS_FILE_TMPDIR/program" .
}

# keeps_fields RELEASED CURRENT: every field of the released JSON is in the current one, with the same value.
keeps_fields() {
    jq -nr --slurpfile released "$1" --slurpfile current "$2" -f "$FIXTURES/release_fields.jq" >differences
    same "$(<differences)" ""
}

# reports_match KIND: repeats each released report whose name starts with KIND, and compares status and fields.
reports_match() {
    local reports report words
    grep "^[0-9] $1-" "$SAMPLES/reports.txt" >reports
    mapfile -t reports <reports
    for report in "${reports[@]}"; do
        echo "$report"
        read -ra words <<<"$report"
        # The release ordered live stacks by the bytes held. That order is now asked for.
        [[ ${words[1]} != show-@(base|head|within) ]] || words+=(--weight net)
        run "-${words[0]}" --separate-stderr allocdiff "${words[@]:2}" --format json
        echo "$output" >report.json
        keeps_fields "$SAMPLES/reports/${words[1]}.json" report.json
    done
}

@test "release: show lists the released dumps with the same fields and figures" {
    reports_match show
}

@test "release: comparing the released dumps gives the same fields, figures and exit status" {
    reports_match compare
}

@test "release: checking a released budget gives the same fields, figures and exit status" {
    reports_match check
}

@test "release: an error gives the same fields and exit status" {
    reports_match error
}

@test "release: the released budgets are written again byte for byte from the released dumps" {
    local update=(check --update --gate 'allocs,bytes,net,peak' --filter '*' --filter 'process:*')
    allocdiff "${update[@]}" stacks.json base.dump
    allocdiff "${update[@]}" plain.json plain.dump
    cmp stacks.json stacks-budget.json
    cmp plain.json plain-budget.json
}

@test "release: a program built against the released header gets the same answers from the shim" {
    run -0 --separate-stderr allocdiff run -o fresh.dump -- ./program
    same "$output" "$(<"$SAMPLES/program.expected")"
    run -0 ./program
    same "${lines[0]}" "active: 0"
}

# fresh_run_matches BUDGET DUMP FLAGS...: a new run of the program passes the released budget, and has the same
# counts as the released dump.
fresh_run_matches() {
    local windows=(--filter '*' --filter 'process:*') system='.host | [.libc, .architecture]'
    allocdiff run -o fresh.dump --peak "${SIGNAL_WINDOW[@]}" "${@:3}" -- ./program
    # These two windows include what libc allocates for a new thread, which differs between systems.
    if [[ $(allocdiff show --format json fresh.dump | jq -c "$system") != \
        "$(jq -c "$system" "$SAMPLES/reports/show-base.json")" ]]; then
        windows=(--exclude pool --exclude 'process:*')
    fi
    run -0 allocdiff check "$1" fresh.dump "${windows[@]}"
    run -0 --separate-stderr allocdiff "$2" fresh.dump "${windows[@]}" --allow-same-build --format json
    same "$(jq -c '[.summary.matched >= 6, .summary.added, [.benchmarks[] |
        select(.baseline != (.current | .mappedBytes = null)).fullName]]' <<<"$output")" '[true,[],[]]'
}

@test "release: a budget written from a run without stacks passes on a new run with threads" {
    fresh_run_matches plain-budget.json plain.dump
}

@test "release: a budget written from a run with stacks passes on a new run with threads" {
    # The release counted 32 bytes more for each thread when stacks were on, so its plain dump is the right one.
    fresh_run_matches stacks-budget.json plain.dump --stacks=live
}

# rises REPORT: each window of a JSON report with its two counts of allocations.
rises() {
    jq -c '[.benchmarks[] | [.fullName, .baseline.allocs, .current.allocs]]' <<<"$1"
}

@test "release: dumps and a budget of tests that each ran in a process open whole" {
    cd "$SAMPLES/suites"
    local expected='[["test:tests/Blocks.Several",2,5],["test:tests/Blocks.None",0,0]]'
    run -1 --separate-stderr allocdiff googletest-base.dump googletest-head.dump --format json
    same "$(rises "$output")" "$expected"
    run -1 --separate-stderr allocdiff check googletest.json googletest-head.dump --format json
    same "$(rises "$output")" "$expected"
    run -0 allocdiff check googletest.json googletest-base.dump
}

@test "release: a budget with a file of sites still says what grew" {
    cd "$SAMPLES/suites"
    run -1 --separate-stderr allocdiff check functions.json functions-head.dump --format json
    same "$(jq -c '[.causes[] | [.function, .allocsDelta, .bytesDelta]]' <<<"$output")" '[["test_several",3,300]]'
    run -0 allocdiff check functions.json functions-base.dump
}
