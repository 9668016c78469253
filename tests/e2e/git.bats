# bats file_tags=reporter
# allocdiff git, in repositories made for each test.
# shellcheck disable=SC2016,SC2154 # build commands expand their own variables; bats sets $stderr
load helpers
load ../fixtures/project/repository
load ../fixtures/project/gate

# interrupt SIGNAL ARGUMENTS...: signals allocdiff once $LINGER runs, and checks that nothing is left.
LINGER='sleep 100 & echo $! >"$0"; wait'
interrupt() {
    local before pid status=0 sleeper=$BATS_TEST_TMPDIR/sleeper
    before=$(state)
    rm -f "$sleeper"
    # A shell starts a background job with SIGINT ignored.
    env --default-signal=INT allocdiff git main "${QUICK[@]}" "${@:2}" 2>../errors 3>&- &
    pid=$!
    await test -s "$sleeper"
    kill "-$1" $pid
    wait $pid || status=$?
    same $status $((128 + $(kill -l "$1")))
    has "$(<../errors)" interrupted
    same "$(state)" "$before"
    await is_gone "$(<"$sleeper")"
}

is_gone() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# Moves bench.c into a submodule, on main too.
use_submodule() {
    LIBRARY=${1:-lib}
    (new_repository ../library)
    git -c protocol.file.allow=always submodule --quiet add --name library "${PWD%/*}/library" "$LIBRARY"
    git rm -q bench.c
    printf 'bench:\n\t$(CC) -g -fno-builtin -o $@ */bench.c\n' >Makefile
    commit
    git branch -f main
}

@test "git: a command that runs the user's own build on both sides is refused" {
    echo words >README
    commit
    make -s
    refused 'from your own work tree' git main "${QUICK[@]}" --build make -- "$PWD/bench"
    run -0 allocdiff git main "${QUICK[@]}" --build make -- sh -c 'exec "$ALLOCDIFF_TREE/bench"'
}

@test "git: a docs-only change passes, with a note" {
    echo words >README
    commit
    gate 0
    has "${lines[0]}" "NO REGRESSION"
    has "$output" "same build"
}

@test "git: an allocation in one window of six fails that one, and marks its line" {
    add_allocation
    commit
    run -1 allocdiff git main --runs 2 --build make -- ./bench
    has "${lines[0]}" "REGRESSED  1 of 6 windows"
    has "$output" "+10 allocs  +1,000 B  parse  bench.c:$MARKED_LINE  (changed here)"
    has "$output" "$MARKED_LINE | free(malloc(100));"
    lacks "$output" quiet/
    lacks "$output" "$TMPDIR"
}

@test "git: a new call of unchanged code is blamed on the call" {
    sed -i 's|/\* MARK \*/|scan();|' bench.c
    gate 1 --format text --format github=../annotations
    has "$output" "via parse  bench.c:$MARKED_LINE  (changed here)"
    has "$(<../annotations)" "::error file=bench.c,line=$MARKED_LINE,"
}

@test "git: the base is the merge base, and the report names both commits" {
    base=$(git rev-parse HEAD)
    git checkout -q main
    add_allocation
    commit "On main"
    git checkout -q topic
    add_allocation
    commit "On topic"
    gate 1 --format markdown
    has "$output" "Base \`$base\`, head \`$(git rev-parse HEAD)\`."
    has "$output" "Allocdiff-Accept: parse +10 allocs +1000 B"
    has "$output" "To reproduce: \`allocdiff git main --runs 1 --warmup 0 --build make -- ./bench\`"
}

@test "git: a broken build is exit 2, shows the compiler's output, and leaves nothing behind" {
    echo 'not C' >>bench.c
    before=$(state)
    gate 2
    has "$stderr" "the build of head"
    has "$stderr" "bench.c:"
    same "$(state)" "$before"
}

@test "git: a program that fails, or that the build does not make, is exit 2" {
    sed -i 's/return 0/return 3/' bench.c
    before=$(state)
    gate 2
    has "$stderr" "head"
    has "$stderr" "--expect-exit"
    refused "that the build makes it" git main -- ./bench
    same "$(state)" "$before"
}

@test "git: identical trees exit with 2, even if there is a stray file" {
    commit "Nothing" --allow-empty
    refused "nothing to compare" git main --build make -- ./bench
    touch stray.log
    gate 2
    has "$stderr" --allow-same-build
}

@test "git: staged, unstaged and untracked changes count as part of head, and the user's repository is untouched" {
    git config core.splitIndex true
    printf '#!/bin/sh\ntouch "%s/hooked"\n' "$PWD" >../post-checkout
    install -D ../post-checkout .git/hooks/post-checkout
    sed -i 's|/\* MARK \*/|#include "new.h"|' bench.c
    git add bench.c
    echo 'CFLAGS += -DSIZE=7' >>Makefile
    echo 'free(malloc(SIZE));' >new.h
    before=$(state)
    gate 1 --format text --format markdown=../report.md
    has "$output" "+70 B  parse  new.h:1  (changed here)"
    has "$(<../report.md)" "$(git rev-parse HEAD)-dirty"
    same "$(state)" "$before"
}

@test "git: a stale binary, untracked or staged, does not pass for a fresh build" {
    add_allocation
    git show main:bench.c | cc -g -fno-builtin -x c -o old-\"bench\" -
    echo $'old-"bench": bench.c\n\t$(CC) $(CFLAGS) -o \'$@\' $<' >>Makefile
    git commit -q -m "Add a target" Makefile
    git branch -f main
    for _ in untracked staged; do
        run -1 allocdiff git main "${QUICK[@]}" --build 'make old-\"bench\"' -- ./old-\"bench\"
        git add --all
    done
}

@test "git: new files keep their order in time, and ignored ones stay out" {
    echo ignored | tee .gitignore >ignored
    touch -d '3 seconds ago' product
    touch -d '2 seconds ago' source
    # Only head has the new files, and it leaves a mark to show that they were compared.
    check='! test -e ignored && { ! test -e source || { test source -nt product && touch "$ALLOCDIFF_ORIGIN/../compared"; }; }'
    run -0 allocdiff git main "${QUICK[@]}" --allow-same-build --build "$check" -- "$SCRIPT"
    [[ -e ../compared ]]
}

@test "git: Ctrl-C or SIGTERM during the build stops it and cleans up" {
    add_allocation
    for signal in INT TERM; do
        interrupt $signal --build "sh -c '$LINGER' '$BATS_TEST_TMPDIR/sleeper'" -- ./bench
    done
}

@test "git: Ctrl-C or SIGTERM during a run stops it and cleans up" {
    add_allocation
    for signal in INT TERM; do
        interrupt $signal -- sh -c "$LINGER" "$BATS_TEST_TMPDIR/sleeper"
    done
}

@test "git: a shallow clone, an unknown revision and a folder outside git are explained" {
    add_allocation
    commit
    refused "nowhere: no such commit" git nowhere -- ./bench
    git clone -q --depth 1 --no-single-branch "file://$PWD" ../shallow
    cd ../shallow
    refused "no merge base; this is a shallow clone: run \`git fetch --unshallow\`" git origin/main -- ./bench
    refused "fetch-depth: 0" git HEAD~1 -- ./bench
    cd "$BATS_TEST_TMPDIR"
    GIT_CEILING_DIRECTORIES=${PWD%/*} run -2 allocdiff git main -- ./bench
    has "$output" "not in a git work tree"
}

@test "git: a failure of git names its command, and shows its output" {
    add_allocation
    echo 'bench.c filter=broken' >.git/info/attributes
    git config filter.broken.required true
    gate 2
    has "$stderr" "git add failed"
    has "$stderr" broken
}

@test "git: from a subfolder, it builds and runs there, at one path for both sides" {
    mkdir "sub folder"
    git mv bench.c Makefile "sub folder"
    commit
    git branch -f main
    cd "sub folder"
    add_allocation
    gate 1 --format text --format github=annotations --keep dumps
    has "$output" "sub folder/bench.c:$MARKED_LINE  (changed here)"
    has "$(<annotations)" "file=sub folder/bench.c,line=$MARKED_LINE,"
    same "$(grep -ho '"[^"]*/sub folder"' dumps/{base,head}.1.dump | uniq -c | awk '{print $1}')" 2
    mkdir new
    cd new
    touch file
    refused "sub folder/new/: this folder is not in base" git main -- ./bench
}

@test "git: inside one of git's hooks, it leaves the hook's index alone" {
    add_allocation
    before=$(state)
    GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index gate 1
    same "$(state)" "$before"
}

@test "git: a trailer on any commit of the branch accepts a rise, and one in the base does not" {
    commit $'Old\n\nAllocdiff-Accept: *' --allow-empty
    git branch -f main
    add_allocation
    commit $'Other\n\nAllocdiff-Accept: quiet/*'
    gate 1
    commit $'Deliberate\n\nallocdiff-accept: json/*' --allow-empty
    commit Later --allow-empty
    gate 0
    has "$output" "1 accepted"
    has "$output" json/parse
    has "$output" "$(git rev-parse --short=12 HEAD~1)"
}

@test "git: --repo compares a dependency's revisions under a harness that lives elsewhere" {
    add_allocation
    commit
    mkdir ../harness
    cd ../harness
    echo 'int entry(void); int main(void) { return entry(); }' >main.c
    run -1 allocdiff git --repo "../my project" main "${QUICK[@]}" \
        --build 'cc -g -fno-builtin -Dmain=entry -c bench.c && cc bench.o "$ALLOCDIFF_ORIGIN/main.c"' -- ./a.out
    has "$output" "bench.c:$MARKED_LINE  (changed here)"
}

@test "git: each side loads its own library through an absolute RPATH, as CMake writes one" {
    echo 'int entry(void); int main(void) { return entry(); }' >main.c
    commit
    git branch -f main
    add_allocation
    run -1 allocdiff git main "${QUICK[@]}" --build 'mkdir out && cd out &&
        cc -g -fno-builtin -shared -fPIC -Dmain=entry -o libwork.so "$ALLOCDIFF_TREE/bench.c" &&
        cc -o bench ../main.c -L. -lwork "-Wl,-rpath,$PWD"' -- out/bench
    has "$output" "parse  bench.c:$MARKED_LINE  (changed here)"
    has "$output" "libwork.so"
}

@test "git: a change in a submodule is blamed, whether it is uncommitted or a new pointer" {
    use_submodule 'the "lib"'
    git -C "$LIBRARY" config extensions.worktreeConfig true
    add_allocation "$LIBRARY/bench.c"
    before=$(state)
    gate 1
    has "$output" "$LIBRARY/bench.c:$MARKED_LINE  (changed here)"
    same "$(state)" "$before"
    (cd "$LIBRARY" && commit)
    commit
    gate 1
    has "$output" "$LIBRARY/bench.c:$MARKED_LINE  (changed here)"
}

@test "git: a submodule that head has replaced with files comes from git's own copy, or else its origin" {
    use_submodule
    git rm -q lib
    git config --remove-section submodule.library
    mkdir lib
    cp ../library/bench.c lib
    add_allocation lib/bench.c
    commit
    mv ../library ../away
    before=$(state)
    gate 1
    same "$(state)" "$before"

    rm -rf .git/modules
    before=$(state)
    gate 2
    has "$stderr" "submodule lib is only in base, and cannot be fetched"
    mv ../away ../library
    GIT_ALLOW_PROTOCOL="file" gate 1
    same "$(state)" "$before"
}

@test "git: a submodule that is not checked out stays empty on both sides" {
    use_submodule
    git submodule --quiet deinit lib
    echo words >README
    commit
    run -0 allocdiff git main "${QUICK[@]}" --build 'rmdir lib' -- "$SCRIPT"
}

@test "git: a shallow submodule works, and is explained if it lacks the base's commit" {
    use_submodule
    (cd ../library && echo words >README && commit)
    rm -rf lib
    git clone -q --depth 1 "file://${PWD%/*}/library" lib
    refused "submodule lib lacks commit" git main -- ./bench
    commit
    git branch -f main
    add_allocation lib/bench.c
    gate 1
}

@test "git: a build that updates its submodules does not reach the user's" {
    use_submodule
    add_allocation lib/bench.c
    before=$(state)
    gate 1 --build 'git submodule update --init --recursive && git describe --always && make'
    same "$(state)" "$before"
}
