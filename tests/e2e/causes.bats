#!/usr/bin/env bats
# bats file_tags=reporter
# The edit that a change is traced to, and the report by cause.
# shellcheck disable=SC2016 # backticks are Markdown
load helpers
load causes

CASES=$FIXTURES/attribution

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/many"
    cd "$BATS_FILE_TMPDIR/many" || return
    cat >base.c <<'END'
#include <countalloc.h>
#include <stdlib.h>
void *volatile seen;
void make_token(void) { free(seen = malloc(24)); }
void push(void)
{
    make_token();
}
void finish(void)
{
    free(seen = malloc(8));
}
int main(void)
{
    for (char name[] = "w1"; name[1] <= '6'; name[1]++) {
        countalloc_begin(name);
        for (int i = '0'; i < name[1] && name[1] < '6'; i++)
            push();
        if (name[1] == '1')
            finish();
        countalloc_end(name, 1);
    }
}
END
    sed '7s/$/ make_token();/; 11s/8/9/' base.c >head.c
    two_commits base.c head.c gcc -O0
}

# case_of NAME: one of the pairs in commits/.
case_of() {
    local files=("$CASES/commits/$1"/{base,head}.*) compiler=gcc
    [[ ${files[0]} == *.cpp ]] && compiler=g++
    two_commits "${files[@]}" $compiler -O2
}

@test "the line that gained the most is shown, and the others that moved are listed" {
    case_of wrong_line
    same "$(causes)" '[["create",11,11]]'
    same "$(json '[.benchmarks[0].sites[0].lines[] | [.line, .allocsDelta]]')" '[[11,900],[8,100]]'
    has "$(compared)" "line 8: +100 allocs, +7,200 B"
    has "$(allocdiff base.dump head.dump)" "create  app.c:11"
}

@test "the stack is one that changed, and not the largest on one side" {
    case_of wrong_stack
    same "$(causes)" '[["push_result",27,27]]'
    has "$(compared)" "<- copy_string <- push_result <- main"
    lacks "$(compared)" innocent_setup
    lacks "$(allocdiff base.dump head.dump)" innocent_setup
}

@test "an edited function is marked, though the line that allocates is not edited" {
    case_of wrapper_only
    has "$(compared)" "grow_stack  app.c:16  (function changed)"
    has "$(compared)" "15 | size += size / 2;"
    same "$(json '[.benchmarks[0].sites[] | [.function, .changed.line]]')" '[["grow_stack",15]]'
}

@test "the mark is on the row's own line, and not on a new wrapper" {
    case_of via_wrapper
    has "$(compared)" "create  app.c:12  (changed here)"
    same "$(causes)" '[["create",12,12]]'
}

@test "an overload that the compiler folded into its twin is marked" {
    case_of folded_overload
    same "$(causes)" '[["List::add",28,28]]'
    has "$(compared)" "List::add  app.cpp:24 in base  [Value copy]"
}

@test "a removed free is named with the bytes that it keeps, and is called a leak" {
    case_of leak_silent
    run -1 allocdiff base.dump head.dump --changed HEAD
    has "$output" "+6,400 B held  handle  app.c:5  (function changed)"
    has "$output" "6 | free(sink);  (removed)"
    has "$output" "leak (99 allocs, 6,336 B): "
    has "$(compared --gate allocs,bytes)" "to fail on a rise, pass --gate"
}

@test "a leak that was fixed is explained too" {
    two_commits "$CASES"/commits/leak_silent/{head,base}.c gcc -O2
    has "$(compared)" "-6,400 B held  handle  app.c:5  (function changed)"
    has "$(compared)" "6 | free(sink);"
}

@test "a peak is put down to what was still held, and the sites sum to it" {
    compile base "$CASES/late_free.c"
    compile head "$CASES/late_free.c" -DEXTRA
    run -1 allocdiff ab --gate peak --runs 1 --base ./base --head ./head --format text --format json=report
    has "$output" "+100,000 B at the peak  load_input  "
    same "$(jq -c '[.benchmarks[0].sites[] | [.function, .peakBytesDelta]]' report)" '[["load_input",100000]]'
    run -0 allocdiff ab --runs 1 --base ./base --head ./head
    has "$output" "+100,000 B at the peak  load_input  "
    has "$output" "peak moved, but is not gated"
}

@test "a member that makes a type grow is one cause, however many functions allocate the type" {
    edit_of '4s/$/\n    long depth;/' <<'END'
#include <stdlib.h>
struct node
{
    struct node *next;
};
struct node *leaf(void) { return malloc(sizeof(struct node)); }
struct node *row(void) { return calloc(10, sizeof(struct node)); }
int main(void) { free(leaf()); free(row()); }
END
    same "$(json '[.causes[] | [.bytesDelta, (.declaration | .name, .line, .baselineSize, .currentSize)]]')" \
        '[[88,"node",5,8,16]]'
    has "$(compared)" "node went from 8 to 16 B  app.c:5  (changed here)"
    has "$(allocdiff base.dump head.dump)" "node went from 8 to 16 B  app.c:2"
}

@test "a changed constant is pointed to" {
    edit_of 's/SLOTS 4/SLOTS 9/' <<'END'
#include <stdlib.h>
#define SLOTS 4
void table(void) { free(calloc(SLOTS, 8)); }
int main(void) { table(); }
END
    same "$(json '.causes[0] | [.function, .declaration.name, .declaration.line]')" '["table","SLOTS",2]'
}

@test "an edit to a wrapper itself is one row, and not one for each caller" {
    edit_of 's/malloc(size)/malloc(size + 16)/' <<'END'
#include <stdlib.h>
void *obtain(size_t size) { return malloc(size); }
void one(void) { free(obtain(1)); }
void two(void) { free(obtain(2)); }
void three(void) { free(obtain(3)); }
int main(void) { one(); two(); three(); }
END
    same "$(json '[.benchmarks[0].sites[] | [.function, .bytesDelta]]')" '[["obtain",48]]'
    same "$(figure head.dump process:app '[.sites[].function] | sort')" '["one","three","two"]'
}

@test "a function that a macro declares is not taken for another of that macro" {
    edit_of 's/return 8/return 9/; $a CHECK(added) { }
        s/CHECK(other) { }/CHECK(other) { other(); }/' <<'END'
#include <stdlib.h>
#define CHECK(name) void name(void)
size_t size;
size_t choose(void) { return 8; }
CHECK(other) { }
CHECK(used) { free(malloc(size)); }
int main(void) { size = choose(); used(); }
END
    same "$(causes)" '[["choose",4,4]]'
}

@test "an edit to a comment marks nothing" {
    edit_of 's/old words/new words/; s/work(1)/work(2)/' <<'END'
#include <stdlib.h>
void work(int count)
{
    while (count--) free(malloc(8)); /* old words */
}
int main(void) { work(1); }
END
    same "$(causes)" '[["main",6,6]]'
}

@test "every line and stack that is shown has a change of its own, of its row's sign" {
    for edits in any numbers; do
        mkdir "$BATS_TEST_TMPDIR/$edits"
        cd "$BATS_TEST_TMPDIR/$edits"
        python3 "$CASES/random_edits.py" write "${SEED:-1}" $edits
        two_commits base.c head.c gcc -O0 -fno-builtin
        (($(compared --format json | python3 "$CASES/random_edits.py" check "${SEED:-1}" $edits) > 30))
    done
    allocdiff base.dump head.dump --advisory --format json=report
    (($(python3 "$CASES/random_edits.py" check "${SEED:-1}" numbers <report) > 30))
}

@test "text leads with the causes, and folds the windows under them" {
    cd "$BATS_FILE_TMPDIR/many"
    run -1 allocdiff base.dump head.dump --changed HEAD --top 2
    same "${lines[0]}" "REGRESSED  5 of 6 windows, by 2 causes: waste (unused)"
    same "${lines[2]}" "  +15 allocs  +360 B  push  app.c:7  (changed here)"
    has "${lines[3]}" "in 5 windows; most: w5 +5, w4 +4, w3 +3"
    has "$output" "allocated in make_token  app.c:4"
    has "$output" "and 3 more windows under the causes above"
    lacks "$output" explains
}

@test "json lists the causes largest first, each with its windows" {
    cd "$BATS_FILE_TMPDIR/many"
    same "$(json '[.causes[] | [.function, .file, .line, .changed, .allocsDelta, .bytesDelta, .windows]]')" \
        '[["push","app.c",7,true,15,360,["w5","w4","w3","w2","w1"]],["finish","app.c",11,true,0,1,["w1"]]]'
    same "$(allocdiff base.dump head.dump --format json | jq -c '.causes[0] | [.function, .changed]')" \
        '["make_token",false]'
}

@test "markdown, junit and github lead with the causes" {
    cd "$BATS_FILE_TMPDIR/many"
    run -0 compared --format markdown
    same "${lines[0]}" "### REGRESSED: 5 of 6 windows, by 2 causes: waste (unused)"
    has "$output" "push  app.c:7  (changed here)"
    has "$output" "<details><summary>The windows that changed</summary>"
    has "$(compared --format junit | xmllint --xpath 'string(//testsuite/*[1]/property[1]/@value)' -)" "push  app.c:7"
    same "$(compared --format github | sed 's/regressed::.*//')" \
        $'::error file=app.c,line=7,title=5 windows \n::error file=app.c,line=11,title=w1 '
}

# budgeted: a budget and its sites from base.dump of the many windows.
budgeted() {
    cp "$BATS_FILE_TMPDIR"/many/*.dump .
    allocdiff check --update budget.json base.dump
}

@test "a budget's failure leads with what grew since --update" {
    budgeted
    same "$(jq -c '.windows.w1.sites | map([.function, .allocs, .bytes])' budget.sites.json)" \
        '[["finish",1,8],["make_token",1,24]]'
    run -1 allocdiff check budget.json head.dump --format text --format json=report
    has "${lines[1]}" "+15 allocs  +360 B  make_token  "
    same "$(jq -c '[.causes[] | [.function, .line, .bytesDelta]]' report)" '[["make_token",4,360],["finish",11,1]]'
    run -1 allocdiff check budget.json head.dump --filter w2
    has "${lines[1]}" "+2 allocs  +48 B  make_token  "
}

@test "--update keeps the sites of windows that it does not judge, or that are over budget" {
    budgeted
    cp budget.sites.json before
    run -0 allocdiff check --update budget.json base.dump --filter w2
    run -1 allocdiff check --update budget.json head.dump
    cmp before budget.sites.json
    run -0 allocdiff check --update budget.json head.dump --accept '*'
    same "$(jq '.windows.w5.sites[0].allocs' budget.sites.json)" 10
}

@test "a sites file that is missing, broken or stale never changes the verdict" {
    budgeted
    for text in '{' '[]' '{"version": 1, "windows": {"w1": {"ops": 0, "sites": []}}}' \
        '{"version": 1, "windows": {"w1": {"ops": 1, "sites": [{"function": "f", "allocs": -1, "bytes": 1}]}}}'; do
        echo "$text" >budget.sites.json
        run -0 allocdiff check budget.json base.dump
        run -1 allocdiff check budget.json head.dump
        has "$output" "cannot say what grew; write it again with --update"
    done
    allocdiff check --update other.json head.dump
    mv other.sites.json budget.sites.json
    run -1 allocdiff check budget.json head.dump
    has "$output" "10 allocs  240 B  make_token"
    rm budget.sites.json
    run -1 allocdiff check budget.json head.dump
    has "$output" "to see only what grew, run --update"
    mkdir budget.sites.json
    run -0 allocdiff check --update budget.json base.dump
}

@test "a regression whose cause has no debug information gets a note" {
    for size in 8 9; do
        echo "void *malloc(unsigned long); int main(void) { return !malloc($size); }" | gcc -fno-builtin -x c -o app -
        allocdiff run --stacks -o $size.dump -- ./app
    done
    run -1 allocdiff 8.dump 9.dump
    has "$output" 'note: app has no debug information for main'
}
