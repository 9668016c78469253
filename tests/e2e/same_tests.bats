# bats file_tags=reporter
# allocdiff git --tests runs base's tests on head's code.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # builds expand their own variables; bats sets $stderr
load helpers
load ../fixtures/project/repository
load ../fixtures/project/library

rename_api() {
    sed -i 's/count_words/word_count/' library*
}

@test "same tests: no edit to a test excuses a rise in the library" {
    slow_down_words
    sed -i 's/"a b c") == 3/"a b") == 2/; s/CASE(words)/CASE(spaces)/; s/test_words/test_spaces/' library_test.c
    log_builds
    judge 1 HEAD
    same "$(windows_where .regressed)" test_words
    same "$(jq -c '[.heldFiles, .summary.added, .causes[0].function]' <<<"$output")" \
        '[["library_test.c"],["test:suite/test_spaces"],"count_words"]'
    has "$(notes)" 'removed or renamed in head, and judged as base has them: test:suite/test_words'
    # The third build starts from head's.
    same "$(xargs <../builds)" '0 0 1'
}

@test "same tests: a test that only does more is listed, and passes" {
    sed -i 's/make_items(3) == 3/make_items(30) == 30/' library_test.c
    log_builds
    for builds in '0 0' '0 0 0 0 1'; do
        judge 0 HEAD
        same "$(windows_where .axes.allocs.worthALook)" test_items
        has "$(notes)" 'test:suite/test_items (+27 allocs +432 B)'
        same "$(xargs <../builds)" "$builds"
        touch_library
    done
}

@test "same tests: more data does not fail, in an edited file or in a new one" {
    mkdir testdata
    echo 1 >testdata/first
    sed -i 's|#include <assert.h>|&\n#include <stdio.h>|
        s|assert(make_items(3) == 3);|FILE *in = fopen("all", "r"); for (int n; fscanf(in, "%d", \&n) == 1;) make_items(n); fclose(in);|' \
        library_test.c
    commit
    BUILD_SUITE+=' && cat testdata/* >all'
    touch_library
    echo 5 >testdata/second
    judge 0 HEAD
    has "$(notes)" 'left out as new test files, so that both sides ran the same tests: testdata/second'
    has "$(notes)" 'test:suite/test_items (+5 allocs +80 B)'
    echo 'int more;' >more_test.c
    echo more_test.c >list
    BUILD_SUITE+=' && { test ! -e list || test -e more_test.c; }' judge 0 HEAD
    same "$(notes | grep -F 'left out' | grep -o '[^ ]*$')" testdata/second
    echo 7 >>testdata/first
    slow_down_words
    judge 1 HEAD
    same "$(windows_where .regressed)" test_words
}

@test "same tests: an old test that fails on the new code passes only if no cause is in that code" {
    sed -i 's/spaces + 1/spaces + 2/' library.c
    sed -i 's/make_items(1) && \(.*\) == 3/make_items(9) \&\& \1 == 4/' library_test.c
    judge 0 HEAD
    same "$(notes | grep -F "base's versions fail or do not run" | grep -o 'test_[a-z]*')" test_words
    has "$(notes)" 'no cause of their rise lies in changed code outside the tests: test:suite/test_words'
    BUILD_SUITE=${BUILD_SUITE/-g/} judge 1 HEAD
    slow_down_words
    judge 1 HEAD
    same "$(windows_where .regressed)" test_words
}

@test "same tests: if the third tree does not build, a test that was not edited may not rise at all" {
    rename_api
    sed -i 's/make_items(1)/make_items(9)/' library_test.c
    judge 0 HEAD
    has "$(notes)" "head does not build with base's test files: library_test.c"
    has "$(notes)" "the build with base's test files ended with: "
    echo -DBLOCKS_PER_ITEM=2 >flags
    BUILD_SUITE+=' $(cat flags 2>/dev/null)' judge 1 HEAD
    same "$(windows_where .regressed)" test_items
}

@test "same tests: if the third tree does not build, a renamed test is still judged" {
    slow_down_words
    rename_api
    sed -i 's/CASE(words)/CASE(count)/; s/test_words/test_count/' library_test.c
    judge 1 HEAD
    same "$(windows_where .regressed)" test_words
}

@test "same tests: if the third tree does not build, a test that is renamed and moved is known by its body" {
    slow_down_words
    rename_api
    printf '%s\n' '#include "library.h"' '#include <assert.h>' 'void test_other(void) { for (int n = 0; n < 9; n++) make_items(n); }' \
        'void test_count(void)' '{' "$(grep word_count library_test.c)" '}' >more_test.c
    sed -i '/^CASE(words)/,/^}/d; s/^    test_items();/    void test_other(void); test_other();\n&/
        s/test_words();/void test_count(void); test_count();/' library_test.c
    judge 1 HEAD
    same "$(windows_where .regressed)" test_words
    same "$(jq -c .summary.added <<<"$output")" '["test:suite/test_other"]'
    # A new test is not taken for one that was removed.
    sed -i '/^void test_count/,$d' more_test.c
    sed -i /test_count/d library_test.c
    sed -i 's/make_items(n)/word_count("")/' more_test.c
    judge 0 HEAD
}

@test "same tests: an old test that hangs on the new code is judged as head has it" {
    sed -i 's|/\* MARK \*/|while (*text == 97) continue;|' library.c
    sed -i 's/"a b c"/"x y z"/' library_test.c
    judge 0 HEAD --timeout 2
    has "$(notes)" "head does not run with base's test files"
}

@test "same tests: a test that passes in the third tree and fails on head is exit 2" {
    touch_library
    sed -i 's/make_items(3) == 3/make_items(3) == 4/' library_test.c
    judge 2 HEAD
    has "$stderr" test_items
}

@test "same tests: a test that fails on base is not judged, and the others still are" {
    sed -i 's/"a b c") == 3/"a b c") == 0/' library_test.c
    commit
    sed -i 's/"a b c") == 0/"a b c") == 3/' library_test.c
    touch_library
    judge 0 HEAD
    has "$(notes)" 'on base, and so'
    sed -i 's/malloc(16)/malloc(17)/' library.c
    judge 1 HEAD
    same "$(windows_where .regressed)" test_items
}

@test "same tests: an edited test does not excuse a changed helper that is in no stack" {
    sed -i 's/count \* BLOCKS_PER_ITEM/count * rounds()/; s/^int make_items/static int rounds(void)\n{\n    return 1;\n}\n\n&/' library.c
    commit
    rename_api
    sed -i 's/return 1;/return 50;/' library.c
    judge 1 HEAD
    same "$(windows_where .regressed)" 'test_items test_words'
}

@test "same tests: under --gate waste, a leak counts even if only head's version of a test reaches it" {
    printf '%s\n' 'int leaky(void);' 'int leaky(void)' '{' '    return malloc(9) != NULL;' '}' >>library.c
    sed -i 's/assert(make_items(3) == 3);/&\n    int leaky(void);\n    for (int i = 0; i < 20; i++) leaky();/' library_test.c
    judge 1 HEAD --gate waste
    same "$(jq -c '.causes[0] | [.function, .kind, .windows]' <<<"$output")" '["leaky","leak",["test:suite/test_items@head"]]'
    # That leak is not new when its line is edited, and the test only does more beside it.
    commit
    sed -i 's/malloc(9) != NULL/NULL != malloc(9)/' library.c
    sed -i 's/make_items(3) == 3/make_items(4) == 4/' library_test.c
    judge 0 HEAD --gate waste
}

@test "same tests: a source file that another includes is held, though the makefile does not list it" {
    mkdir tests
    git mv library_test.c tests/cases.c
    echo '#include "cases.c"' >tests/main.c
    printf 'suite: tests/main.c library.c\n\t$(CC) -g -fno-builtin -I. -o $@ $^\n' >Makefile
    commit
    touch_library
    sed -i 's/make_items(3) == 3/make_items(30) == 30/' tests/cases.c
    BUILD_SUITE='make' judge 0 HEAD
}

@test "same tests: a third build that is killed or fills the disk is exit 2" {
    touch_library
    echo '/* Edited. */' >>library_test.c
    for failure in 'kill -KILL $$' 'echo ld: No space left on device; false'; do
        BUILD_SUITE="if grep -q unused library.c && ! grep -q Edited library_test.c; then $failure; else $BUILD_SUITE; fi" judge 2 HEAD
        has "$stderr" 'was killed, or ran out of disk space'
    done
}

@test "same tests: a moved file is held, whether the build lists it or finds it" {
    echo library_test.c >list
    commit
    git mv library_test.c unit_tests.c
    echo unit_tests.c >list
    sed -i 's/make_items(3) == 3/make_items(30) == 30/' unit_tests.c
    slow_down_words
    judge 1 HEAD
    same "$(windows_where .regressed)" test_words
    BUILD_SUITE='cc -g -fno-builtin -o suite library.c $(cat list)' judge 1 HEAD
    same "$(windows_where .regressed)" test_words
}

@test "same tests: a build that cannot run twice in one folder still gets a third tree" {
    touch_library
    sed -i 's/make_items(3) == 3/make_items(30) == 30/' library_test.c
    BUILD_SUITE="mkdir out && $BUILD_SUITE" judge 0 HEAD
    same "$(jq -c .heldFiles <<<"$output")" '["library_test.c"]'
}

@test "same tests: a file that is wrongly taken for a test is named with its rise, and --test-files corrects that" {
    git mv library.c test_bench.c
    commit
    sed -i 's/count \* BLOCKS/9 * count * BLOCKS/' test_bench.c
    judge 0 HEAD
    has "$(notes)" 'ran the same tests: test_bench.c'
    has "$(notes)" '--test-files): test:suite/test_items (+24 allocs +384 B)'
    judge 1 HEAD --test-files nothing --test-files '*_test.c'
    same "$(jq -c .heldFiles <<<"$output")" '[]'
    judge 2 HEAD --test-files ../outside
    has "$stderr" --test-files
}

@test "same tests: Rust's test items are held, and the code around them keeps its lines" {
    printf '%s\n' '#[cfg(test)]' 'mod checks {' '    #[test]' '    fn one() { super::work(1); }' \
        '    #[test]' '    fn two() { super::other(); }' '}' \
        'pub fn work(n: u8) { for i in 0..n { std::hint::black_box(vec![i]); } }' 'pub fn other() {' '}' \
        '#[cfg(test)] mod mock;' >lib.rs
    echo 'pub fn a() {}' >mock.rs
    commit
    sed -i 's/work(1);/\n\nwork(50);\n/; s/^pub fn other() {/&\n    std::hint::black_box(vec![1u8; 9]);/' lib.rs
    echo 'pub fn b() {}' >>mock.rs
    run -1 --separate-stderr allocdiff git HEAD --runs 1 --tests --build 'rustc -g --test lib.rs -o suite' --format json -- ./suite
    same "$(windows_where .regressed)" checks::two
    same "$(jq -c '[.heldFiles, .causes[0].line]' <<<"$output")" "[[\"lib.rs\",\"mock.rs\"],$(grep -n '; 9' lib.rs | cut -d: -f1)]"
    has "$(notes)" 'checks::one (+49 allocs +49 B)'
}

@test "same tests: the repeats leave the other tests out, unless the rise depends on them" {
    sed -i 's/^    int spaces = 0;/&\n    make_items(0);/
        s/^    for (int i = 0; i < count/    static void *lazy;\n    lazy = lazy ? lazy : malloc(5);\n    made += count;\n&/
        s/^int make_items/static int made;\n\n&/' library.c
    sed -i 's/^    assert(make_items(3) == 3);/&\n    assert(system("echo >>$LOG") == 0);/; 1a #include <stdlib.h>' library_test.c
    commit
    export LOG=$BATS_TEST_TMPDIR/log
    slow_down_words
    judge 1 HEAD --runs 3
    same "$(jq -c '.causes | map([.function, .windows])' <<<"$output")" '[["count_words",["test:suite/test_words"]]]'
    same "$(wc -l <"$LOG")" 2
    rm "$LOG"
    sed -i 's/i < 100/i < made/' library.c
    judge 1 HEAD --runs 3
    same "$(jq -c '[.summary.unstable, (.causes | map([.function, .windows]))]' <<<"$output")" '[0,[["count_words",["test:suite/test_words"]]]]'
    same "$(wc -l <"$LOG")" 8
}

@test "same tests: many tests that follow other tests on head share a process, and a cost that is paid once fails none" {
    {
        echo '#include <stdlib.h>'
        echo '#include "library.h"'
        echo 'static void *lazy; static void use(void) { lazy = lazy ? lazy : malloc(900); }'
        for n in {1..40}; do echo "void test_$n(void) { make_items(2); if ($n == 7) use(); }"; done
        echo 'void test_early(void) { use(); }'
        echo 'int main(void) { if (system("echo >>$LOG")) return 1; if (count_words("") == 1) test_early();'
        echo test_{1..40}'();' '}'
    } >library_test.c
    commit
    export LOG=$BATS_TEST_TMPDIR/log
    sed -i 's/count \* BLOCKS_PER_ITEM/count - 1/; s/spaces + 1/spaces/' library.c
    judge 0 HEAD
    same "$(jq -c '[.benchmarks[] | select(.fullName | test("test_[0-9]")).axes.bytes.delta] | unique' <<<"$output")" '[-16]'
    # The first run, the run apart from the others, and the one with stacks.
    same "$(wc -l <"$LOG")" 6
}

@test "same tests: what a test leaves behind when it is repeated without the others hides no rise" {
    sed -i '1a #include <sys/stat.h>\n#include <unistd.h>
        s/^    assert(make_items(3) == 3);/&\n    assert(mkdir("made", 0700) == 0);/
        s/^    assert(make_items(1) .*/&\n    rmdir("made");/' library_test.c
    commit
    sed -i 's/count \* BLOCKS_PER_ITEM/count + (count == 3)/' library.c
    # The failed assertion ends the process, so the other test cannot remove the folder.
    judge 2 HEAD --runs 3
    has "$stderr" 'fails on base when it is run again'
}

@test "same tests: many tests that are shuffled do not share a process" {
    {
        echo '#include <stdlib.h>'
        echo '#include "library.h"'
        echo 'static void *lazy;'
        for n in {1..34}; do echo "void test_$n(void) { make_items(2); lazy = lazy ? lazy : malloc(900); }"; done
        echo 'int main(void) { void (*tests[])(void) = {' test_{1..34}, '};'
        echo 'const int is_head = count_words("") == 0, first = is_head * (system("mkdir ran 2>/dev/null") ? 9 : 1);'
        echo 'for (int i = 0; i < 34; i++) tests[(first + i) % 34](); }'
    } >library_test.c
    commit
    sed -i 's/count \* BLOCKS_PER_ITEM/count - 1/; s/spaces + 1/spaces/' library.c
    judge 0 HEAD
}

@test "same tests: a test that was removed does not take the place of a closer one that was renamed" {
    # with_items NAME COUNT: a test whose body differs from the others' only in the count.
    with_items() {
        echo "void test_$1(void) { int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;"
        echo "    make_items($2); count_words(\"\"); }"
    }
    { echo '#include "library.h"'; with_items large 500; with_items small 1; } >library_test.c
    echo 'int main(void) { test_large(); test_small(); }' >>library_test.c
    commit
    { echo '#include "library.h"'; with_items very_small 1; echo 'int main(void) { test_very_small(); }'; } >library_test.c
    rename_api
    slow_down_words
    judge 1 HEAD
    same "$(windows_where .regressed)" test_small
    same "$(jq -c '[.benchmarks[].categories[]]' <<<"$output")" '[]'
}

@test "same tests: an old test that fails for a full disk is not excused as one that the new code fails" {
    local small=(unshare --user --map-root-user --mount sh -c 'mount -t tmpfs -o size=5m none "$TMPDIR" && exec "$@"' -)
    "${small[@]}" true || skip "this host allows no mount namespace"
    sed -i 's|^    assert(make_items(3) == 3);|&\n    assert(system("head -c 3000000 /dev/zero >out") == 0);|
        1a #include <stdlib.h>' library_test.c
    commit
    sed -i 's/make_items(3) == 3/make_items(0) == 0/; s/3000000/1/' library_test.c
    sed -i 's/count \* BLOCKS_PER_ITEM/count + (count == 3)/' library.c
    run -2 "${small[@]}" allocdiff git HEAD --runs 1 --tests='test_*' --build "$BUILD_SUITE" -- ./suite
    has "$output" 'disk'
}
