#!/usr/bin/env bats
# bats file_tags=reporter
# allocdiff git judges only what was built for each side.
# shellcheck disable=SC2016,SC2154 # build commands expand their own variables; bats sets $stderr
load helpers

GIT=(git main --runs 1 --warmup 0)

# A program and its library, on a branch that is level with main.
setup() {
    # shellcheck source=tests/fixtures/project/repository.bash
    source "$FIXTURES/project/repository.bash"
    git init -q -b main "$BATS_TEST_TMPDIR/project"
    cd "$BATS_TEST_TMPDIR/project" || return
    echo '#include <stdlib.h>
void work(void) { for (int i = 0; i < 10; i++) free(malloc(8)); }' >work.c
    echo 'void work(void); int main(void) { work(); }' >main.c
    printf '%s\n' 'OUT = .' 'FILES := $(wildcard *)' '$(OUT)/prog: main.c work.c' \
        '	mkdir -p $(OUT) && cc -shared -fPIC -fno-builtin -o $(OUT)/libwork.so work.c' \
        '	cc -o $@ main.c -L$(OUT) -lwork -Wl,--enable-new-dtags,-rpath,$(OUT)' 'check: prog' '	./prog' >Makefile
    printf '%s\n' prog libwork.so >.gitignore
    commit 'Add a program'
    git checkout -q -b topic
}

double() {
    sed -i 's/i < 10/i < 20/' work.c
}

@test "a build folder that both sides share is refused, whichever side wrote it last" {
    double
    run -1 allocdiff "${GIT[@]}" --build make -- ./prog
    local shared=$BATS_TEST_TMPDIR/build
    refused 'which head wrote' "${GIT[@]}" --build "make -B OUT=$shared" -- "$shared/prog"
    refused 'which base wrote' "${GIT[@]}" --build "make OUT=$BATS_TEST_TMPDIR/out" -- "$BATS_TEST_TMPDIR/out/prog"
    refused 'which head wrote' "${GIT[@]}" --build "make -B OUT=$shared && ln -s $shared/prog ." -- ./prog
    refused 'wrote, so both sides' "${GIT[@]}" --filter process:prog -- sh -c "make -s OUT=$shared && $shared/prog"
}

@test "a library from one prefix, or from the user's own tree, is refused" {
    make -s
    double
    refused 'prefix/libwork.so, which head wrote' "${GIT[@]}" --env "LD_LIBRARY_PATH=$BATS_TEST_TMPDIR/prefix" \
        --build "make && install -D -t $BATS_TEST_TMPDIR/prefix libwork.so" -- ./prog
    LD_LIBRARY_PATH=$PWD refused 'libwork.so from your own work tree' "${GIT[@]}" --build make -- ./prog
    refused 'libwork.so from your own work tree' "${GIT[@]}" --build "make && ln -sf $PWD/libwork.so ." -- ./prog
}

@test "a rise in make alone is worth a look, unless a filter selects it" {
    echo text >a-new-document.txt
    commit
    run -0 allocdiff "${GIT[@]}" --build make -- make check
    [[ $output =~ process:make.*worth\ a\ look:\ allocs ]]
    run -1 allocdiff "${GIT[@]}" --build make --filter 'process:make' -- make check
    double
    run -1 allocdiff "${GIT[@]}" --build make -- make check
    [[ $output =~ process:prog[^$'\n']*regressed ]]
}

@test "git works with its input closed" {
    double
    run -1 bash -c 'allocdiff "$@" --build make -- ./prog <&-' - "${GIT[@]}"
}

@test "both builds have one environment, and may write outside their trees" {
    double
    local log=$BATS_TEST_TMPDIR/log
    run -1 allocdiff "${GIT[@]}" --build "sleep 0.3; { echo \"in \$TMPDIR\" >>'$log'; } 2>/dev/null; make" -- ./prog
    same "$(xargs <"$log")" "$(xargs <<<"in ${TMPDIR:-} in ${TMPDIR:-}")"
}

@test "an interrupted build has time to remove its temporary files" {
    double
    local file=$BATS_TEST_TMPDIR/temporary
    allocdiff "${GIT[@]}" --build "sh -c 'trap \"sleep 0.05; rm $file; exit\" TERM; touch $file; sleep 20 & wait'; make" \
        -- ./prog 2>/dev/null 3>&- &
    await test -e "$file"
    kill -TERM $!
    wait $! || true
    [[ ! -e $file ]]
}
