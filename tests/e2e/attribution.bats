#!/usr/bin/env bats
# bats file_tags=reporter
# Which function and line a change is put down to.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    for compiler in gcc clang; do
        variant "$compiler-O0" "$compiler" -g -O0 "$FIXTURES/blame.c"
        variant "$compiler-O2" "$compiler" -g -O2 "$FIXTURES/blame.c"
    done
}

BASE=$BATS_FILE_TMPDIR/gcc-O2.dump

# build NAME COMPILER ARGUMENTS...
build() {
    "${@:2}" -I"$ROOT/shim" -o "$1"
}

# variant NAME COMPILER ARGUMENTS...: builds NAME, and records it as NAME.dump.
variant() {
    build "$@"
    allocdiff run --stacks -o "$1.dump" -- "./$1"
}

# edited FLAGS...: head.dump, which differs from $BASE by these flags.
edited() {
    variant head gcc -g -O2 "$@" "$FIXTURES/blame.c"
}

# window ARGUMENTS...: the one window of a comparison, as JSON.
window() {
    allocdiff --advisory --format json "$@" 2>/dev/null | jq -e '.benchmarks[0] | select(.sites)'
}

# rows ARGUMENTS...: a comparison's sites and moves, as `function:line allocs bytes`. Fails without stacks.
rows() {
    window "$@" | jq -ers '.[0] | [(.sites[] | "\(.function):\(.line) \(.allocsDelta) \(.bytesDelta)"),
        (.moved[] | "\(.from) -> \(.to) \(.allocs) \(.bytes)")] | join(", ")' || echo "no comparison"
}

# at MARK [FILE]: the number of the line that carries @MARK.
at() {
    line_of "@$1 " "${2:-$FIXTURES/blame.c}"
}

# site DUMP FUNCTION FILTER: a jq filter applied to that function's first site in `show`.
site() {
    figure "$1" work "[.sites[] | select(.function == \"$2\")][0] | $3"
}

# repository: a git work tree whose blame.c is committed, and recorded as base.dump.
repository() {
    cp "$FIXTURES/blame.c" .
    git init -q .
    git add blame.c
    git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm base
    variant base gcc -g -O2 blame.c
}

@test "the same code in another folder, with shifted lines, has no rows" {
    mkdir -p another/folder
    cd another/folder
    sed 's/^$/\n\n/' "$FIXTURES/blame.c" >moved.c
    variant head gcc -g -O2 moved.c
    same "$(rows "$BASE" head.dump)" ""
}

@test "a new intermediate caller has no rows" {
    edited -DINTERMEDIATE
    same "$(rows "$BASE" head.dump)" ""
}

@test "inlining and tail calls have no rows, either way round and across compilers" {
    cd "$BATS_FILE_TMPDIR"
    same "$(rows gcc-O0.dump gcc-O2.dump)" ""
    same "$(rows gcc-O2.dump gcc-O0.dump)" ""
    same "$(rows clang-O0.dump clang-O2.dump)" ""
    same "$(rows gcc-O2.dump clang-O2.dump)" ""
}

@test "inlining and tail calls have no rows without debug information, on one side or both" {
    variant plain gcc -O0 "$FIXTURES/blame.c"
    variant optimised gcc -O2 "$FIXTURES/blame.c"
    same "$(rows plain.dump optimised.dump)" ""
    same "$(rows "$BATS_FILE_TMPDIR/gcc-O0.dump" optimised.dump)" ""
    same "$(rows optimised.dump "$BASE")" ""
}

@test "a function that is inlined in one caller only has no rows, without debug information" {
    cat >app.c <<'END'
#include <stdlib.h>
void *volatile seen;
void pair(void) { seen = malloc(3); seen = malloc(5); seen = NULL; }
void (*volatile indirect)(void) = pair;
void twice(void) { seen = malloc(1); pair(); pair(); seen = NULL; }
void (*volatile outer)(void) = twice;
int main(void) { outer(); indirect(); }
END
    variant plain gcc -g -O0 app.c
    variant optimised gcc -O3 app.c
    same "$(figure optimised.dump process:optimised '[.sites[].function] | sort')" '["pair","twice"]'
    same "$(rows plain.dump optimised.dump)" ""
}

@test "two functions that trade allocations are both shown" {
    cat >app.c <<'END'
#include <stdlib.h>
void first(int count) { while (count--) free(malloc(8)); }
void second(int count) { while (count--) free(malloc(8)); }
int main(void) { first(5 + TRADED); second(5 - TRADED); }
END
    variant base gcc -g -O0 -fno-builtin -DTRADED=0 app.c
    variant head gcc -g -O0 -fno-builtin -DTRADED=2 app.c
    same "$(rows base.dump head.dump)" "first:2 2 16, second:3 -2 -16"
}

@test "with debug information on one side only, a change goes to the function that has a symbol" {
    edited -DCOPIED -g0
    same "$(rows "$BASE" head.dump)" "make_node:null 10 50"
}

# cpp_compares COMPILER
cpp_compares() {
    variant plain "$1" -g -O0 "$FIXTURES/blame.cpp"
    variant optimised "$1" -g -O2 "$FIXTURES/blame.cpp"
    variant copied "$1" -g -O2 -DCOPIED "$FIXTURES/blame.cpp"
    same "$(rows plain.dump optimised.dump)" ""
    for base in plain optimised; do
        same "$(rows $base.dump copied.dump)" "app::Document::measure:$(at copied "$FIXTURES/blame.cpp") 40 2250"
    done
}

@test "g++: optimising has no rows, and a reference that became a copy has one" {
    cpp_compares g++
}

# bats test_tags=slow
@test "clang++: optimising has no rows, and a reference that became a copy has one" {
    cpp_compares clang++
}

# only_row MACRO ROW: the edit gives that row alone, even against a build that is not optimised.
only_row() {
    for compiler in gcc clang; do
        variant head "$compiler" -g -O2 "-D$1" "$FIXTURES/blame.c"
        same "$(rows "$BATS_FILE_TMPDIR/$compiler-O2.dump" head.dump)" "$2"
        same "$(rows "$BATS_FILE_TMPDIR/$compiler-O0.dump" head.dump)" "$2"
    done
}

@test "an added strdup in inlined code is named, with its callers" {
    only_row COPIED "make_text:$(at copied) 10 50"
    run -1 allocdiff "$BATS_FILE_TMPDIR/clang-O2.dump" head.dump
    has "$output" "+10 allocs  +50 B  make_text  $FIXTURES/blame.c:$(at copied)"
    has "$output" "<- make_node <- parse <- main"$'\n'
    has "$output" "explains 10 of 10 allocations and 50 of 50 bytes"
}

@test "a struct that grew is named past its malloc wrapper" {
    only_row GROWN "make_node:$(at grown) 0 240"
}

@test "an allocation deep in recursion is named, and the recursion is folded" {
    only_row DEEP "descend:$(at deep) 10 1000"
    same "$(window "$BASE" head.dump | jq -c '[.sites[0].callers[].function]')" '["main"]'
}

@test "a change beside a tail call is named, in the caller or in the function that jumps" {
    only_row IN_CALLER "parse:$(at in-caller) 10 170"
    only_row IN_TAIL_CALLER "new_table:$(at in-tail-caller) 20 260"
}

@test "a change in a tail call goes to the function that made it, which is in no stack" {
    for version in 4 5; do
        edited -DWIDER -gdwarf-$version
        same "$(rows "$BASE" head.dump)" "new_buffer:$(at wider) 0 100"
    done
    variant head clang -g -O2 -DWIDER "$FIXTURES/blame.c"
    has "$(rows "$BASE" head.dump)" "new_buffer:"
}

@test "a tail call is seen from another source file" {
    echo 'void *malloc(unsigned long); void *fresh(void) { return malloc(7); }' >fresh.c
    echo 'void *fresh(void); int main(void) { return !fresh(); }' >main.c
    variant app gcc -g -O2 fresh.c main.c
    same "$(figure app.dump process:app '[.sites[] | [.function, .file, .line]]')" '[["fresh","fresh.c",1]]'
}

@test "a function with an alias is one frame, and not its own caller" {
    cat >app.c <<'END'
#include <stdlib.h>
void *volatile seen;
__attribute__((noipa)) void real(void) { seen = malloc(5); seen = NULL; }
void other(void) __attribute__((alias("real")));
int main(void) { real(); other(); }
END
    variant app gcc -g -O2 app.c
    # The linker's order of symbols picks the name.
    same "$(allocdiff show app.dump --format folded | sed 's/real/other/')" "process:app;main;other 2"
}

@test "two calls that clang merges are given their function's line, and not line 0" {
    cat >app.c <<'END'
#include <stdlib.h>
void *volatile seen;
int main(int count, char **words)
{
    if (count > 1)
        seen = malloc(7);
    else
        seen = malloc(9);
}
END
    variant app clang -g -O2 app.c
    local line
    line=$(figure app.dump process:app '.sites[0].line')
    [[ $line == [38] ]]
}

@test "rows sum to the window's change, largest first, and the text report sums those past --top" {
    edited -DCOPIED -DGROWN -DDEEP
    same "$(rows "$BASE" head.dump)" \
        "descend:$(at deep) 10 1000, make_text:$(at copied) 10 50, make_node:$(at grown) 0 240"
    same "$(window "$BASE" head.dump | jq -c '[.current.allocs - .baseline.allocs, .current.bytes - .baseline.bytes]')" \
        "[20,1290]"
    run -1 allocdiff "$BASE" head.dump --top 1
    has "$output" "+10 allocs    +290 B  (the rest: 2 more functions)"
    has "$output" "explains 10 of 20 allocations and 1,000 of 1,290 bytes"
}

@test "swapping the sides negates every row" {
    edited -DCOPIED -DGROWN
    same "$(rows head.dump "$BASE")" "make_text:$(at copied) -10 -50, make_node:$(at grown) 0 -240"
}

@test "with unequal ops, base is scaled to head's" {
    edited -DOPS=7 -DCOPIED
    same "$(rows "$BASE" head.dump)" "make_text:$(at copied) 7 35"
}

@test "a renamed function is shown as moved, beside a true change" {
    edited -Ddescend=go_down -DGROWN
    same "$(rows "$BASE" head.dump)" "make_node:$(at grown) 0 240, descend -> go_down 410 3690"
    run -1 allocdiff "$BASE" head.dump
    has "$output" "moved  410 allocs  3,690 B  descend -> go_down"
}

@test "--skip blames the caller instead" {
    edited -DCOPIED
    same "$(window "$BASE" head.dump --skip 'make_*' | jq -c '[.sites[] | [.function, .allocsDelta]]')" '[["parse",10]]'
}

@test "a bare preload still names functions after a rebuild in place, and takes no lines from it" {
    build app gcc -g -O2 "$FIXTURES/blame.c"
    record base.dump COUNTALLOC_STACKS=1 ./app
    same "$(site base.dump make_node .line)" "$(at grown)"
    build app gcc -g -O2 -DDEEP "$FIXTURES/blame.c"
    record head.dump COUNTALLOC_STACKS=1 ./app
    same "$(rows base.dump head.dump)" "descend:$(at deep) 10 1000"
    same "$(figure base.dump work '[.sites[].line] | unique')" "[null]"
}

@test "lines are not read later from a binary that has no build ID" {
    build app gcc -g -O2 -Wl,--build-id=none "$FIXTURES/blame.c"
    record app.dump COUNTALLOC_STACKS=1 ./app
    same "$(site app.dump descend '[.allocs, .line]')" "[410,null]"
}

@test "run keeps files, lines and inlined frames once the binary is gone" {
    edited -DCOPIED
    rm head
    same "$(window "$BASE" head.dump | jq -c '.sites[0] | [.function, .file, .line, .callers[0].function]')" \
        "[\"make_text\",\"$FIXTURES/blame.c\",$(at copied),\"make_node\"]"
}

@test "a separate debug file is used, unless it is another build's" {
    build app gcc -g -O2 -DCOPIED "$FIXTURES/blame.c"
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    allocdiff run --stacks -o head.dump -- ./app
    same "$(rows "$BASE" head.dump)" "make_text:$(at copied) 10 50"
    objcopy --only-keep-debug "$BATS_FILE_TMPDIR/gcc-O2" app.debug
    allocdiff run --stacks -o head.dump -- ./app
    same "$(figure head.dump work '[.sites[].line] | unique')" "[null]"
}

@test "split DWARF gives lines and inlined frames" {
    for compiler in gcc clang; do
        build app.o "$compiler" -c -g -gsplit-dwarf -O2 -DCOPIED "$FIXTURES/blame.c"
        test -s app.dwo
        variant head "$compiler" app.o
        same "$(rows "$BASE" head.dump)" "make_text:$(at copied) 10 50"
        same "$(window "$BASE" head.dump | jq -c '.sites[0].callers[0] | [.function, .file]')" \
            "[\"make_node\",\"$FIXTURES/blame.c\"]"
    done
}

@test "stripped code is shown as its module and the function's offset" {
    build app gcc -O2 "$FIXTURES/blame.c"
    local start
    start=$(nm app | awk '$3 == "descend" { print $1 }')
    strip app
    allocdiff run --stacks -o app.dump -- ./app
    same "$(figure app.dump work '.sites[0] | [.function, .file]')" "$(printf '["app+0x%x",null]' "0x$start")"
}

@test "--changed marks the innermost line in a hunk, and prints it" {
    repository
    sed -i 's/ifdef COPIED/ifndef COPIED/; s/drop(strdup(word));/drop(strdup("new"));/
        s/make_node(word);/make_node(word + 0);/' blame.c
    variant head gcc -g -O2 blame.c
    run -1 allocdiff base.dump head.dump --changed HEAD
    has "$output" "make_text  blame.c:$(at copied)  (changed here)"
    has "$output" "$(at copied) | drop(strdup(\"new\"));"
    lacks "$output" via
    run -1 allocdiff base.dump head.dump
    lacks "$output" "changed here"
}

@test "--changed marks a new call of code that has not changed" {
    repository
    sed -i "$(at in-caller)i #endif\n    seen = make_node(\"more\");\n#ifdef IN_CALLER" blame.c
    variant head gcc -g -O2 blame.c
    local line=$(($(at in-caller) + 1))
    same "$(window base.dump head.dump --changed HEAD | jq -c '[.sites[] | [.function, .changed.line]]')" \
        "[[\"make_node\",$line],[\"make_text\",$line]]"
    run -1 allocdiff base.dump head.dump --changed HEAD
    has "$output" "via parse  blame.c:$line  (changed here)"
    has "$output" "$line | seen = make_node(\"more\");"
}

@test "--changed shows a removed line from base" {
    repository
    sed -i '/drop(malloc(11));/d' blame.c
    variant head gcc -g -O2 blame.c
    run -0 allocdiff base.dump head.dump --changed HEAD
    has "$output" "in base  (changed here)"
    has "$output" "| drop(malloc(11));"
}

@test "--changed does not mark a function's tail call for its other allocations" {
    repository
    sed -i 's/calloc(size, 7)/calloc(7, size)/; s/ifdef IN_TAIL_CALLER/ifndef IN_TAIL_CALLER/' blame.c
    variant head gcc -g -O2 blame.c
    run -1 allocdiff base.dump head.dump --changed HEAD
    has "$output" "new_table  blame.c:$(at in-tail-caller)  (function changed)"
    lacks "$output" "changed here"
}

@test "--within judges only what is beneath a function, inlined or gone by a tail call" {
    edited -DCOPIED -DWIDER
    run -0 allocdiff "$BASE" head.dump --within descend
    run -1 allocdiff "$BASE" head.dump --within make_node
    local totals='[.baseline.allocs, .current.allocs, .baseline.bytes, .current.bytes]'
    same "$(window "$BASE" head.dump --within make_node | jq -c "$totals")" "[20,30,210,260]"
    same "$(window "$BASE" head.dump --within make_text | jq -c "$totals")" "[10,20,50,100]"
    same "$(window "$BASE" head.dump --within new_buffer | jq -c "$totals")" "[20,20,560,660]"
}

@test "--within is refused if the function is missing or there are no stacks" {
    edited -Ddescend=go_down
    refused "no allocation is made beneath" "$BASE" head.dump --within absent
    refused "renamed or inlined" "$BASE" head.dump --within descend
    refused "pass --accept work" "$BASE" head.dump --within descend --accept other
    run -0 allocdiff "$BASE" head.dump --within descend --accept work
    allocdiff run -o bare.dump -- ./head
    refused "--within needs stacks" "$BASE" bare.dump --within parse
}

@test "show lists the top sites with their usual sizes" {
    run -0 allocdiff show "$BASE" --filter work --top 2
    has "${lines[2]}" "410 allocs  3,690 B  descend  "
    has "${lines[2]}" "(each 9 B)"
    has "$(allocdiff show "$BASE" --filter work | grep new_buffer)" "(5 to 51 B, often "
    has "${lines[-1]}" "more sites"
    same "$(figure "$BASE" work '[([.sites[].allocs] | add) - .allocs, ([.sites[].bytes] | add) - .bytes]')" "[0,0]"
}

@test "live stacks name the allocation that leaked" {
    build head gcc -g -O2 -DLEAKED "$FIXTURES/blame.c"
    allocdiff run --stacks=live -o base.dump -- "$BATS_FILE_TMPDIR/gcc-O2"
    allocdiff run --stacks=live -o head.dump -- ./head
    run -1 allocdiff base.dump head.dump --gate net
    has "$output" "+640 B held  remember  $FIXTURES/blame.c:$(at leaked)"
    has "$output" "explains 640 of 640 bytes held"
    same "$(window base.dump head.dump --gate net | jq -c '[.sites[] | [.function, .netBytesDelta]]')" '[["remember",640]]'
}

@test "passing the depth limit is shown, and --within refuses to guess" {
    variant base gcc -g -O0 -DOPS=1 -DDEPTH=1000 "$FIXTURES/blame.c"
    variant head gcc -g -O0 -DOPS=1 -DDEPTH=1100 "$FIXTURES/blame.c"
    lacks "$(allocdiff show base.dump)" "depth limit"
    has "$(allocdiff show head.dump)" "depth limit of 1024 frames"
    run -1 allocdiff base.dump head.dump
    has "$output" "depth limit of 1024 frames"
    has "$output" "+100 allocs  +900 B  descend"
    refused "cut off at the depth limit" base.dump head.dump --within main
}

@test "an unstable window names the functions that vary, and no others" {
    echo 'void *malloc(unsigned long);
        void steady(void) { malloc(1); }
        void fickle(int count) { while (count--) malloc(2); }
        int main(int count, char **words) { steady(); fickle(count); }' >app.c
    build app gcc -w -g -O0 -fno-builtin app.c
    allocdiff run --stacks -o 1.dump -- ./app
    allocdiff run --stacks -o 3.dump -- ./app a b
    allocdiff run --stacks -o 2.dump -- ./app a
    allocdiff run --stacks -o again.dump -- ./app a
    run -0 allocdiff --base 2.dump again.dump --head 1.dump 3.dump
    same "$(grep varies <<<"$output")" "  varies in head: fickle  1 to 3 allocs  2 to 6 B"
}
