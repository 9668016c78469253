# bats file_tags=reporter
# allocdiff git in the kinds of repository that users have: sparse, shallow, with Git LFS, with a compiler cache.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # builds expand their own variables; bats sets $stderr
load helpers
load ../fixtures/project/repository
load ../fixtures/project/gate

# commit_on_main: the user's files become the base.
commit_on_main() {
    commit && git branch -f main
}

# both_sides COMMAND: runs a shell command in base and then in head, and leaves what it printed in $seen.
both_sides() {
    rm -f ../seen
    run -0 allocdiff git main "${QUICK[@]}" --allow-same-build \
        --build "{ $1; } >>\"\$ALLOCDIFF_ORIGIN/../seen\"" -- "$SCRIPT"
    seen=$(<../seen)
}

# Stores *.dat in Git LFS, with an origin that is a folder. It leaves base's data.dat at "old" and head's at "new".
use_lfs() {
    command -v git-lfs >/dev/null || skip "git-lfs is not installed"
    export GIT_CONFIG_GLOBAL=$BATS_TEST_TMPDIR/gitconfig
    git lfs install --skip-repo >/dev/null
    git lfs track '*.dat' >/dev/null
    echo old >data.dat
    echo gone >removed.dat
    commit_on_main
    echo new >data.dat
    rm removed.dat
    commit
    GIT_LFS_SKIP_SMUDGE=1 git clone -q "file://$PWD" ../clone
    cd ../clone || return
    git branch -q main origin/main
}

@test "git: an edit counts as part of head even if git was told not to look at the file" {
    add_allocation
    for flag in assume-unchanged skip-worktree; do
        git update-index --no-assume-unchanged bench.c
        git update-index "--$flag" bench.c
        before=$(state)
        gate 1
        has "$output" "bench.c:$MARKED_LINE  (changed here)"
        same "$(state)" "$before"
    done
}

@test "git: a deleted file that git was told to assume unchanged is gone from head" {
    git update-index --assume-unchanged Makefile
    rm Makefile
    both_sides 'echo *'
    same "$seen" $'Makefile bench.c\nbench.c'
}

@test "git: a sparse checkout has the files that the user has, and those that it leaves out are not deletions" {
    needs_git 2.36
    mkdir inside outside
    for file in inside/kept outside/{absent,edited}; do echo old >"$file"; done
    commit_on_main
    for index in --no-sparse-index --sparse-index; do
        rm -rf outside
        git sparse-checkout set --cone $index inside
        refused "nothing to compare" git main -- ./bench
        mkdir outside
        echo new | tee outside/edited >outside/untracked
        before=$(state)
        both_sides 'grep -r . outside | sort | xargs; git ls-files outside/absent'
        same "$seen" "$(printf '%s\noutside/absent\n' outside/edited:old 'outside/edited:new outside/untracked:new')"
        same "$(state)" "$before"
    done
}

@test "git: a nested repository is part of head, whether or not it has a commit" {
    git init -q unborn
    git init -q unborn/deeper
    echo ignored | tee unborn/{.gitignore,ignored,Makefile} >unborn/deeper/file
    (new_repository born)
    before=$(state)
    both_sides 'find . -name .git -prune -o -path "./*/*" -type f -print | LC_ALL=C sort | xargs'
    same "$seen" $'\n./born/Makefile ./born/bench.c ./unborn/.gitignore ./unborn/Makefile ./unborn/deeper/file'
    same "$(state)" "$before"
}

@test "git: more new files than fit on one command line are all part of head" {
    mkdir many
    seq -f "many/-%0200g" 700 | xargs touch
    both_sides 'find . -name "-*" | wc -l'
    same "$seen" $'0\n700'
}

@test "git: Git LFS pointers stay pointers, and nothing is downloaded" {
    use_lfs
    both_sides 'cat ./*.dat | grep -c "^oid "'
    same "$seen" $'2\n1'
    prints_nothing find .git -path '*/lfs/objects/*' -type f
}

@test "git: a Git LFS file that the user has fetched has its content on both sides" {
    use_lfs
    git lfs pull
    git lfs install --skip-repo --skip-smudge >/dev/null
    GIT_LFS_SKIP_SMUDGE=1 both_sides 'cat ./*.dat | xargs'
    same "$seen" $'old gone\nnew'
}

@test "git: a changed line is marked even if the attributes call its file binary" {
    echo '*.c -diff' >.gitattributes
    commit_on_main
    git mv bench.c renamed.c
    printf 'bench: renamed.c\n\t$(CC) -g -fno-builtin -o $@ $<\n' >Makefile
    printf 'a\0b' >a-binary.c
    add_allocation renamed.c
    gate 1
    has "$output" "renamed.c:$MARKED_LINE  (changed here)"
}

@test "git: the command that a shallow clone of one branch is told to run cures it" {
    add_allocation
    commit
    git clone -q --depth 1 --origin upstream "file://$PWD" ../shallow
    cd ../shallow
    refused "name it as upstream/main" git main -- ./bench
    refused "this is a shallow clone" git upstream/main -- ./bench
    eval "$(cut -d'`' -f2 <<<"$stderr")"
    run -1 allocdiff git upstream/main "${QUICK[@]}" --build make -- ./bench
}

@test "git: Allocdiff-Accept counts on a line of its own anywhere in a message, as a squash merge leaves it" {
    add_allocation
    commit $'Mention it\n\nThis needs no Allocdiff-Accept: json/*\n\n> Allocdiff-Accept: json/*\nAllocdiff-Accept:'
    gate 1
    for message in $'Squash (#7)\r\n\r\n* Parse\r\n\r\nAllocdiff-Accept: json/*\r\n\r\n* Tidy\r\n\r\nCo-authored-by: A <a@b>' \
        $'Squashed commit of the following:\n\n    Parse\n\n    Allocdiff-Accept: json/*\n    More words\n\ncommit 1' \
        $'Fold\n\nAllocdiff-Accept :\n  json/parse'; do
        git commit -q --amend --cleanup=verbatim -m "$message"
        gate 0
        has "$output" "1 accepted"
    done
}

@test "git: ccache hits across the two trees, and from one run to the next" {
    command -v ccache >/dev/null || skip "ccache is not installed"
    unset "${!CCACHE_@}"
    export CCACHE_DIR=$BATS_TEST_TMPDIR/cache
    echo 'int unchanged;' >other.c
    commit_on_main
    add_allocation
    build='for name in bench other; do ccache cc -g -fno-builtin -c "$PWD/$name.c"; done && cc -o bench *.o'
    for hits in 1 5; do
        gate 1 --build "$build"
        has "$output" "parse  bench.c:$MARKED_LINE  (changed here)"
        same "$(ccache --print-stats | awk '/_cache_hit/ { hits += $2 } /^cache_miss/ { misses = $2 }
            END { print hits, misses }')" "$hits 3"
    done
}

@test "git: a run keeps clear of the folder that another run is using" {
    mkdir -p "$TMPDIR/allocdiff-git-0/tree"
    both_sides 'echo "${PWD#"$TMPDIR"}"'
    same "$seen" $'/allocdiff-git-1/tree\n/allocdiff-git-1/tree'
    same "$(cd "$TMPDIR" && echo */*)" allocdiff-git-0/tree
}

@test "git: a build may write to .git, and sees the user's refs and remotes, as in a clone" {
    git tag -a v1 -m v1
    git remote add origin ../elsewhere
    git config core.hooksPath "$PWD/.git/hooks"
    add_allocation
    before=$(state)
    both_sides 'touch .git/hooks/a "$(git rev-parse --git-path hooks)/b" && git config x.y z && git tag mine &&
        echo $(git describe --dirty) $(git remote get-url origin) $(git rev-list --count main)'
    same "$seen" $'v1 ../elsewhere 1\nv1-dirty ../elsewhere 1'
    same "$(state)" "$before"
}

@test "git: an unlocked git-crypt repository is built from its plain text, and its changed lines are marked" {
    command -v git-crypt >/dev/null || skip "git-crypt is not installed"
    git-crypt init 2>/dev/null
    echo 'bench.c filter=git-crypt diff=git-crypt' >.gitattributes
    git add --renormalize .
    commit_on_main
    lacks "$(git cat-file blob main:bench.c | tr -d '\0')" MARK
    add_allocation
    gate 1 --build 'touch bench.c && git status --short && make'
    has "$output" "bench.c:$MARKED_LINE  (changed here)"
}

@test "git: a dependency beside the repository or further up is found, but the user's own build is not written to" {
    mkdir -p ../{libs,group/{near,build}}
    echo far >../libs/name
    echo near >../group/near/name
    mv "$PWD" ../group/project
    cd "$BATS_TEST_TMPDIR/group/project"
    echo "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD" >../build/CMakeCache.txt
    echo ../../libs/name >list
    commit_on_main
    echo edited >own
    both_sides 'mkdir -p ../build && touch ../build/new && cat ../near/name $(cat list) ../project/own | xargs'
    same "$seen" $'near far\nnear far edited'
    same "$(ls ../build) $(ls -A "$TMPDIR")" 'CMakeCache.txt '
}

@test "git: a rise that no edit explains points to the git describe that the build ran" {
    sed -i 's|/\* MARK \*/|free(malloc(sizeof VERSION));|' bench.c
    echo 'CFLAGS += -DVERSION=\"$(shell git describe --tags)\"' >>Makefile
    commit_on_main
    git tag v1
    echo words >README
    commit
    gate 1
    has "$output" "runs \`git describe\`, which gives v1 in base and $(git describe --tags) in head"
    git tag v2
    sed -i 's|sizeof VERSION|100|' bench.c
    gate 1
    lacks "$output" describe
}

@test "git: a linked worktree of a SHA-256 repository, with a quote in its path, gives the build a working clone" {
    GIT_DEFAULT_HASH=sha256 new_repository '../a "main" one'
    git config user.marker found
    git worktree add -q ../linked
    cd ../linked
    add_allocation
    both_sides 'echo $(git config user.marker) $(git status --short) $(git log --format=%s)'
    same "$seen" $'found Add a benchmark\nfound M bench.c Add a benchmark'
}
