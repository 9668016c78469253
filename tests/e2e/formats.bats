# bats file_tags=reporter
# The formats that other programs read, each through a real parser where Debian has one.
# shellcheck disable=SC2016,SC2154 # backticks are Markdown; bats sets $stderr
load helpers
load ../fixtures/hostile

# windows DUMP NAME=ALLOCS...: two operations each, with blocks of 8 bytes.
windows() {
    local words=()
    for window in "${@:2}"; do
        words+=(begin "${window%=*}" alloc "${window##*=}" 8 end "${window%=*}" 2)
    done
    record "$1" COUNTALLOC_STACKS=1 "$SCRIPT" "${words[@]}"
}

setup_file() {
    export RUNS=$BATS_FILE_TMPDIR
    windows "$RUNS/before.dump" steady=4 worse=2 better=6
    windows "$RUNS/after.dump" steady=4 worse=5 better=2 fresh=1
    record_hostile "$RUNS"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$RUNS"/*.dump . || return
}

# report STATUS FORMAT ARGUMENTS...: into the file `report`, and $output.
report() {
    run "-$1" --separate-stderr allocdiff "${@:3}" --format "$2"
    printf '%s\n' "$output" >report
}

xpath() {
    xmllint --xpath "$1" report
}

# Turns the report into what GitHub would show. Raw HTML is let through, as much of it is there.
render() {
    command -v cmark-gfm >/dev/null || skip "cmark-gfm is not installed"
    local page
    page=$(cmark-gfm --unsafe -e table -e autolink -e strikethrough report)
    echo "<page>$page</page>" >report
}

# The report is UTF-8, with no control character, and no line that a runner would obey.
is_plain() {
    grep -aq . report
    iconv -f UTF-8 -t UTF-8 report >/dev/null
    run -1 grep -a '[[:cntrl:]]\|^ *::' report
}

@test "markdown: the verdict first, changed windows only, sites folded, and how to accept the rise" {
    report 1 markdown before.dump after.dump
    same "${lines[0]}" "### REGRESSED: 1 of 4 windows, 1 improved, 1 new: a trade-off"
    same "$stderr" "allocdiff: REGRESSED  1 of 4 windows, 1 improved, 1 new"
    lacks "$output" steady
    has "$output" 'To reproduce: `allocdiff before.dump after.dump`'
    has "$output" 'Allocdiff-Accept: allocate +3 allocs +24 B'
    render
    same "$(xpath 'count(//tbody/tr)')" 3
    same "$(xpath 'string(//tbody/tr[1]/td[1])')" worse
    same "$(xpath 'string(//tbody/tr[1]/td[3]/strong)')" "1 -> 2.5  (+1.5)"
    has "$(xpath 'string(//details[not(@open)][summary="worse"]/pre)')" "+3 allocs  +24 B  allocate"
}

@test "markdown: a pass has no table, and a budget failure suggests --update" {
    report 0 markdown before.dump before.dump --allow-same-build
    same "${lines[0]}" "### NO REGRESSION: 3 windows"
    lacks "$output" "|"
    lacks "$output" accept
    allocdiff check --update budget.json before.dump
    report 1 markdown check budget.json after.dump
    has "${lines[0]}" "OVER BUDGET"
    has "$output" 'to --update --accept:'
    has "$output" 'Allocdiff-Accept: allocate +3 allocs +24 B'
}

@test "thousands of changed windows fit in a comment, and in the annotations of one step" {
    mapfile -t names < <(seq -f "%g$(printf '`<%.0s' {1..30})" 2000)
    for allocs in 1 2; do
        # shellcheck disable=SC2046 # the names hold no spaces
        record $allocs.dump COUNTALLOC_STACKS=1 "$SCRIPT" \
            $(printf '%s\n' "${names[@]}" | sed "s/.*/begin & alloc $allocs 8 end & 1/")
    done
    run -1 allocdiff 1.dump 2.dump --accept "$(printf '`\1%.0s' {1..2000})" --format markdown=report \
        --format github=annotations
    same "$(wc -l <annotations)" 1
    has "$(<annotations)" "title=2%2C000 windows regressed::"
    # The action adds up to 1,400 characters of its own.
    (($(wc -c <report) < 65536 - 1400))
    has "$(tail -2 report)" "Allocdiff-Accept: allocate +2000 allocs +16000 B"
    left_out=$(sed -n 's/ more changed windows are left out.*//p' report | tr -d ,)
    render
    same $(($(xpath 'count(//tbody/tr)') + left_out)) 2000
}

@test "junit: a case for each window, with totals that agree" {
    report 1 junit before.dump after.dump
    same "$(xpath 'concat(//@tests, //@failures, //@errors, //@skipped)')" 4101
    same "$(xpath 'concat(count(//testcase), count(//failure), count(//error), count(//skipped))')" 4101
    has "$(xpath 'string(//*[@name="worse"]/failure/@message)')" "allocs/op 1 -> 2.5"
    has "$(xpath 'string(//failure)')" script.c:
    same "$(xpath 'count(//*[@name="steady"]/*)')" 0
    report 0 junit before.dump after.dump --accept worse
    same "$(xpath 'concat(//@failures, count(//failure))')" 00
}

@test "github: one annotation for each window that regressed, on its line if that is known" {
    report 1 github before.dump after.dump
    same "${#lines[@]}" 1
    has "$output" "script.c,line=$(grep -n 'malloc(' "$FIXTURES/script.c" | cut -d: -f1),title=worse regressed::"
    record bare.dump "$SCRIPT" begin worse alloc 9 8 end worse 2
    report 1 github before.dump bare.dump --filter worse
    has "$output" "::error title=worse regressed::allocs/op 1 -> 4.5"
    report 0 github before.dump after.dump --accept worse
    same "$output" "::notice title=allocdiff accepted a rise::accepted by --accept: worse%0A"
}

@test "folded: one count for a run and two for a comparison, of allocations or bytes" {
    report 0 folded show before.dump --filter worse
    same "$output" "worse;main;obey;allocate 2"
    report 1 folded before.dump after.dump --weight bytes
    same "$(sort report)" "$(printf '%s;main;obey;allocate %s\n' better '48 16' fresh '0 8' steady '32 32' worse '16 40')"
    record bare.dump "$SCRIPT" alloc 1 8
    refused "needs stacks" show --format folded bare.dump
}

@test "benchmark: allocations and bytes for each operation of each named window" {
    report 0 benchmark show after.dump
    same "$(jq length report)" 8
    same "$(jq -c 'map(select(.name | startswith("worse")) | [.name, .unit, .value])' report)" \
        '[["worse allocs","allocs/op",2.5],["worse bytes","bytes/op",20]]'
}

@test "one run writes several formats, each as it would be alone" {
    formats=(text json markdown junit github html folded)
    local flags=()
    for format in "${formats[@]}"; do
        flags+=(--format "$format=$format")
    done
    run -1 --separate-stderr allocdiff before.dump after.dump "${flags[@]}"
    same "$output" ""
    for format in "${formats[@]}"; do
        report 1 "$format" before.dump after.dump
        # Graphs need every window's stacks, so json then has the sites of unchanged windows too.
        [[ $format == json ]] || agree "$(<"$format")" "$output"
    done
    same "$(jq -r .result json)" regressed
    refused "the same place" before.dump after.dump --format json --format junit
}

@test "with no verdict, each format says so, and no old report is left" {
    local flags=()
    for format in text json markdown junit github html folded; do
        echo stale >"$format"
        flags+=(--format "$format=$format")
    done
    refused "$HOSTILE_PLAIN" before.dump "$HOSTILE" "${flags[@]}"
    prints_nothing cat text folded
    same "$(jq -r .result json)" error
    has "$(<html)" '"title": "NO VERDICT"'
    lacks "$(<html)" "<script>document"
    same "$(cut -d: -f3 github)" "error title=allocdiff has no verdict"
    cp junit report
    has "$(xpath 'string(//testsuite[@errors=1]//error/@message)')" "$HOSTILE_PLAIN"
    cp markdown report
    render
    same "$(xpath 'string(//h3)')" "NO VERDICT"
    has "$(xpath 'string(//pre)')" "$HOSTILE_PLAIN"
}

@test "hostile names stay text in text" {
    report 1 text base.dump head.dump
    has "$output" $'\n'"$HOSTILE_PLAIN "
    has "$output" "$HOSTILE_FUNCTION  $HOSTILE_PLAIN.c:"
    lacks "$output" "##["
    is_plain
    report 0 text show head.dump
    has "$output" "$HOSTILE_FUNCTION  $HOSTILE_PLAIN.c:"
    is_plain
}

@test "hostile names stay text in json and benchmark" {
    exact=${HOSTILE/$'\xff'/\\xff}
    report 1 json base.dump head.dump
    same "$(jq -r '.benchmarks[0].fullName' report)" "$exact"
    has "$(jq -r '.benchmarks[0].sites[0].file' report)" "$exact.c"
    has "$(jq -r '.benchmarks[0].sites[0].function' report)" $'\n::error::g\e[31m\\xff'
    is_plain
    report 0 benchmark show head.dump
    same "$(jq -r '.[0].name' report)" "$HOSTILE_PLAIN allocs"
    is_plain
}

@test "hostile names stay text in markdown" {
    report 1 markdown base.dump head.dump
    is_plain
    render
    same "$(xpath 'count(//a | //script | //em | //img)')" 0
    same "$(xpath 'count(//td)')" 6
    same "$(xpath 'string(//td)')" "$HOSTILE_PLAIN"
    same "$(xpath 'string(//summary)')" "$HOSTILE_PLAIN"
    has "$(xpath 'string(//pre)')" "$HOSTILE_FUNCTION  $HOSTILE_PLAIN.c:"
}

@test "markdown keeps a name whole, whatever its backticks and spaces" {
    name="\` a |$(printf '`%.0s' {1..100})<b>\\"
    windows 1.dump "$name=1"
    windows 2.dump "$name=2"
    report 1 markdown 1.dump 2.dump
    render
    same "$(xpath 'string(//td)')" "$name"
}

@test "hostile names stay text in junit" {
    report 1 junit base.dump head.dump
    same "$(xpath 'string(//testcase/@name)')" "$HOSTILE_PLAIN"
    has "$(xpath 'string(//failure)')" "$HOSTILE_FUNCTION  $HOSTILE_PLAIN.c:"
    is_plain
}

@test "hostile names stay text in github" {
    report 1 github base.dump head.dump
    same "${#lines[@]}" 1
    # The runner ends the properties at the first "::", and parts them at commas.
    command=${output#::error }
    IFS=, read -r file _ title <<<"${command%%::*}"
    unescape='s/%3A/:/g; s/%2C/,/g; s/%0A/\n/g; s/%25/%/g'
    same "$(sed "$unescape" <<<"$file")" "file=$HOSTILE_PLAIN.c"
    same "$(sed "$unescape" <<<"$title")" "title=$HOSTILE_PLAIN regressed"
    has "$(sed "$unescape" <<<"${command#*::}")" "$HOSTILE_FUNCTION  $HOSTILE_PLAIN.c:"
}

@test "hostile names add no frame and no count to folded stacks" {
    report 0 folded show head.dump
    window=${HOSTILE_PLAIN//;/,} function=${HOSTILE_FUNCTION//;/,}
    same "$output" "${window% 7}_7;main;obey;${function% 7}_7 3"
    is_plain
}
