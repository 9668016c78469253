#!/usr/bin/env bats
# The manual and the README say what the programs do.
load helpers

# Dumps with every type of record, and reports with every field.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    compile script "$FIXTURES/script.c"
    allocdiff run --stacks=live -o base.dump -- ./script begin w alloc 1 8 end w 1
    allocdiff run --stacks=live -o head.dump -- ./script begin w alloc 1 8 alloc 1 9 end w 1 fork exec true join
    record signal.dump COUNTALLOC_SIGNAL=USR2 ./script kill 12 kill 12 end stray 1
}

# documented PAGE MACRO: every word on stdin, of which there are some, is on a line of the page that uses the macro.
documented() {
    local words marked
    words=$(sort -u)
    marked=$(grep -E "^\.(.* )?$2 " "$ROOT/man/$1" | tr ' ' '\n' | sort -u)
    [[ $words ]] && same "$(comm -23 - <(echo "$marked") <<<"$words")" ""
}

# The flags that allocdiff(1) lists under the headings that name a command.
manual_flags() {
    awk -v command="$1" '
        /^\.S[hs] / { listed = /^\.Ss Flags of / && $0 "," ~ " " command "," }
        listed && /^\.It / { for (i = 2; i < NF; i++) if ($i == "Fl") print "-" $(i + 1) }
    ' "$ROOT/man/allocdiff.1" | sort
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

@test "every format and every variable of allocdiff's is in allocdiff(1)" {
    quoted_after '^ +\{' "$ROOT/reporter/render/format.c" | documented allocdiff.1 Cm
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

@test "every field of the JSON reports is in allocdiff-json(5)" {
    cd "$BATS_FILE_TMPDIR"
    run -1 allocdiff base.dump head.dump --format json=compared.json
    run -0 allocdiff --base base.dump head.dump --head head.dump base.dump --format json=unstable.json
    run -2 allocdiff base.dump missing.dump --format json=refused.json
    allocdiff show head.dump --format json=listed.json
    allocdiff show signal.dump --format json=misused.json
    keys ./*.json | documented allocdiff-json.5 Ic
    quoted_after 'SET\(\w+, ' "$ROOT/reporter/render" | documented allocdiff-json.5 Ic
}

@test "the README lists every page of the manual" {
    same "$(grep -oP '\]\(man/\K[^)]+' "$ROOT/README.md" | sort)" "$(cd "$ROOT/man" && printf '%s\n' * | sort)"
}

@test "the README's report is what the demo prints" {
    local report
    # shellcheck disable=SC2016 # the backticks are Markdown's
    report=$(sed -n '/^```console/,/^```$/{/^```/!p}' "$ROOT/README.md")
    has "$report" REGRESSED
    mkdir build
    run -0 "$ROOT/tests/demo/run" build
    has "$output" "$report"
}
