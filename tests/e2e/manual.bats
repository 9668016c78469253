#!/usr/bin/env bats
# The manual and the README say what the programs do.
load helpers

# Dumps with every type of record, and reports with every field.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    compile script "$FIXTURES/script.c"
    allocdiff run --stacks=waste -o base.dump -- ./script begin w alloc 1 8 end w 1
    allocdiff run --stacks=waste -o head.dump -- ./script begin w alloc 1 8 alloc 1 9 end w 1 fork exec true join
    record signal.dump COUNTALLOC_SIGNAL=USR2 ./script kill 12 kill 12 end stray 1
}

# documented PAGE MACRO: every word on stdin, of which there are some, is on a line of the page that uses the macro.
documented() {
    local words marked
    words=$(sort -u)
    marked=$(grep -E "^\.(.* )?$2 " "$ROOT/man/$1" | tr ' ' '\n' | sort -u)
    [[ $words ]] && same "$(comm -23 - <(echo "$marked") <<<"$words")" ""
}

# manual_flags COMMAND: the flags that allocdiff(1) gives to a command. Each list of flags follows a line
# "Flags of a, b and c:" or "Flags of every command:". A flag that is described twice for a command is printed twice.
manual_flags() {
    awk -v command="$1" '
        /^Flags of / { applies = $0 ~ " (" command "|every command)[ ,:]" }
        /^\.El/ { applies = 0 }
        applies && /^\.It Fl / { for (i = 2; i < NF; i++) if ($i == "Fl") print "-" $(i + 1) }
    ' "$ROOT/man/allocdiff.1" | sort
}

# first_run SUBSECTION [N]: the Nth literal block, or the first, under one of the guide's subsections.
first_run() {
    awk -v heading=".Ss $1" -v wanted="${2:-1}" '
        /^\.S[hs] / { inside = $0 == heading }
        /^\.Ed/ { printing = 0 }
        printing { gsub(/\\e/, "\\"); print }
        inside && /^\.Bd / { printing = ++seen == wanted }
    ' "$ROOT/man/countalloc-guide.7"
}

help_flags() {
    allocdiff "$@" --help | grep -oE '^ +(-[a-z], )?--[a-z-]+' | tr -d , | xargs printf '%s\n' | sort
}

keys() {
    jq -r '.. | objects | keys[]' "$@"
}

# The names in double quotes that follow a pattern in some sources.
quoted_after() {
    grep -rhoP "$1\"\\K[A-Za-z_-]+(?=\")" "${@:2}"
}

@test "each command's --help and allocdiff(1) list the same flags" {
    local commands
    commands=$(allocdiff --help | sed -n 's/^  allocdiff \([a-z][a-z]*\) .*/\1/p' | sort)
    same "$(sed -n 's/^\.Ss \([a-z]*\)$/\1/p' "$ROOT/man/allocdiff.1" | grep -vx compare | sort)" "$commands"
    same "$(manual_flags compare)" "$(help_flags)"
    for command in $commands; do
        has "$(help_flags "$command")" --version
        same "$(manual_flags "$command")" "$(help_flags "$command")"
    done
}

@test "every format is in countalloc-reports(7)" {
    quoted_after '^ +\{' "$ROOT/reporter/render/format.c" | documented countalloc-reports.7 Cm
}

@test "every variable of allocdiff's is in allocdiff(1)" {
    grep -rhoP '"\K(ALLOCDIFF_[A-Z]+|NO_COLOR|TMPDIR)' "$ROOT/reporter" | documented allocdiff.1 Ev
}

@test "every variable of the shim's is in countalloc(7)" {
    grep -rhoP '"\KCOUNTALLOC_[A-Z]+' "$ROOT/shim" | documented countalloc.7 Ev
}

@test "every function and struct member of the header is in countalloc(3)" {
    grep -oP '^(static inline .*[ *]|#define )\K(countalloc|COUNTALLOC)_\w*[a-zA-Z](?=\()' "$ROOT/shim/countalloc.h" |
        documented countalloc.3 Nm
    local page
    page=$(tr -s ' \n' ' ' <"$ROOT/man/countalloc.3")
    sed -n '/^struct countalloc_[a-z_]*[a-z] {/,/^}/{s,/\*.*,,;p}' "$ROOT/shim/countalloc.h" >members
    has "$(<members)" net_bytes
    while read -r member; do
        has "$page" "$member"
    done <members
}

@test "every record and field of a dump is in countalloc-dump(5)" {
    jq -r '.type // empty' "$BATS_FILE_TMPDIR"/*.dump | documented countalloc-dump.5 Ss
    keys "$BATS_FILE_TMPDIR"/*.dump | documented countalloc-dump.5 Ic
    quoted_after 'json_begin\(' "$ROOT/shim" | documented countalloc-dump.5 Ss
    quoted_after 'json_(?!begin)\w+\(' "$ROOT/shim" | documented countalloc-dump.5 Ic
    quoted_after '\[FAULT_\w+\] = ' "$ROOT/shim" | documented countalloc-dump.5 Li
}

@test "every field of the JSON reports is in countalloc-reports(7)" {
    cd "$BATS_FILE_TMPDIR"
    run -1 allocdiff base.dump head.dump --format json=compared.json
    run -0 allocdiff --base base.dump head.dump --head head.dump base.dump --format json=unstable.json
    run -2 allocdiff base.dump missing.dump --format json=refused.json
    allocdiff show head.dump --format json=listed.json
    allocdiff show signal.dump --format json=misused.json
    git init -q .
    for text in one two; do
        echo $text >file
        git add file
        git -c user.name=test -c user.email=test@example.com commit -qm $text
    done
    allocdiff git HEAD~..HEAD --runs 1 --allow-same-build --format json=replayed.json -- "$PWD/script" alloc 1 8
    keys ./*.json | documented countalloc-reports.7 Ic
    quoted_after 'SET\(\w+, ' "$ROOT/reporter/render" --exclude-dir page --exclude sarif.c |
        documented countalloc-reports.7 Ic
}

@test "every page of this manual that a page refers to exists" {
    local pages
    pages=$(sed -nE 's/^\.(It )?Xr ((allocdiff|countalloc)[a-z-]*) ([0-9]).*/\2.\4/p' "$ROOT"/man/*.[1357] | sort -u)
    has "$pages" allocdiff.1
    same "$(comm -23 - <(cd "$ROOT/man" && printf '%s\n' * | sort) <<<"$pages")" ""
}

@test "the guide's first run prints the guide's report, and fails the gate" {
    export CPATH=$ROOT/shim # stands for the installed header
    first_run "Mark the code to measure" >bench.c
    bash -ec "$(first_run "Record the program as it is")"
    bash -ec "$(first_run "Add an allocation, and record again")"
    run -1 bash -ec "$(first_run "Compare the two runs")"
    same "$output" "$(first_run "Compare the two runs" 2)"
}

@test "the guide explains each column and line of its report" {
    local report terms
    report=$(first_run "Compare the two runs" 2)
    terms=$(sed -nE '/^\.Ss Read the report/,/^\.El/{/^\.It /{s/^\.It .. |"//g;s/ , /\n/g;p}}' "$ROOT/man/countalloc-guide.7")
    has "$terms" allocs/op
    while read -r term; do
        has "$report" "$term"
    done <<<"$terms"
    same "$(grep '^window ' <<<"$report" | xargs -n1 | grep -vxF "$terms")" ""
    while read -r first _; do
        has "$terms" "$first"
    done < <(grep '^  ' <<<"$report")
}

@test "the README lists every page of the manual" {
    same "$(grep -oP '\]\(man/\K[^)]+' "$ROOT/README.md" | sort)" "$(cd "$ROOT/man" && printf '%s\n' * | sort)"
}

# bats test_tags=slow
@test "the README's report is what the demo prints" {
    local report
    # shellcheck disable=SC2016 # the backticks are Markdown's
    report=$(sed -n '/^```console/,/^```$/{/^```/!p}' "$ROOT/README.md")
    has "$report" REGRESSED
    mkdir build
    run -0 "$ROOT/tests/demo/run" build
    has "$output" "$report"$'\n\nallocdiff exited with 1'
}
