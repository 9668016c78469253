# bats file_tags=reporter
# allocdiff git A..B replays a range of commits.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # builds expand their own variables; bats sets $stderr
load helpers
load ../fixtures/project/repository
load ../fixtures/project/library

# results: a word for each commit of the JSON report.
results() {
    jq -r '[.history[] | if .error then "error" elif .regressed then "failed" elif .accepted then "accepted"
        else "passed" end] | join(" ")' <<<"$output"
}

@test "history: each first-parent commit is judged against its parent, and is built once" {
    git tag start
    commit 'Nothing' --allow-empty
    git checkout -q -b side
    slow_down_words
    commit 'Copy more'
    touch_library
    commit 'Tidy'
    git checkout -q main
    git merge -q --no-ff side -m $'Merge <side> & \e[31m'
    sed -i 's/i < 100/i < 200/' library.c
    commit $'On purpose\n\nAllocdiff-Accept: test:suite/test_words'
    sed -i 's/make_items(3) == 3/make_items(30) == 30/' library_test.c
    commit 'Test more'
    echo 'not C' >>library.c
    log_builds
    judge 1 start.. --format text=../text --format junit=../junit.xml --format markdown=../summary.md
    same "$(results)" 'passed failed accepted passed'
    same "$(wc -l <../builds)" 5
    agree "$(jq -r '.history[].commit' <<<"$output")" "$(git rev-list --first-parent --reverse start..)"
    same "$(jq -c '.history[1] | [.current.allocs - .baseline.allocs, .causes[0].function]' <<<"$output")" \
        '[100,"count_words"]'
    has "$(<../text)" '1 of 4 commits (25%) would have failed'
    has "$(<../text)" 'count_words  library.c:'
    lacks "$(cat ../text ../junit.xml ../summary.md)" $'\e'
    has "$(<../summary.md)" 'Merge &lt;side&gt; &amp;'
    same "$(xmllint --xpath 'count(//failure)' ../junit.xml)" 1
    has "$stderr" '4 of 4: '
    prints_nothing ls -A "$TMPDIR"
}

@test "history: a commit's run is the next one's base" {
    for _ in 1 2 3; do
        touch_library
        commit
    done
    run -0 allocdiff git HEAD~3..HEAD --tests='test_*' --build "$BUILD_SUITE" -- sh -c 'echo >>"$0"; ./suite' "$BATS_TEST_TMPDIR/runs"
    same "$(wc -l <../runs)" 4
}

@test "history: commits that cannot be judged are named, and the rest are judged" {
    echo 'not C' >>library.c
    commit 'Break the build'
    sed -i '$d' library.c
    commit 'Mend the build'
    touch_library
    commit 'Go on'
    judge 0 HEAD~3..HEAD
    same "$(results)" 'error error passed'
    has "$(jq -r '.history[1].error' <<<"$output")" "$(git rev-parse --short=12 HEAD~2)"
    judge 2 HEAD~2..HEAD --strict
    judge 2 HEAD~3..HEAD~2
    has "$stderr" 'no commit could be judged'
}

@test "history: an interrupted replay reports the commits that it has done" {
    slow_down_words
    commit
    touch hang
    commit
    commit Later --allow-empty
    allocdiff git HEAD~3.. --runs 1 --build "$BUILD_SUITE" --format json -- \
        sh -c './suite; if test -e hang; then touch "$0"; sleep 100; fi' "$BATS_TEST_TMPDIR/hanging" >../report 2>../errors 3>&- &
    await test -e ../hanging
    kill $!
    wait $! || status=$?
    same $status 143
    output=$(<../report)
    same "$(results) $(jq .summary.notReached ../report)" 'failed 2'
    prints_nothing ls -A "$TMPDIR"
}

@test "history: a range that is empty or misspelt, or a format that cannot show one, is explained" {
    commit Second --allow-empty
    refused 'put the older end first' git HEAD..HEAD~1 -- ./suite
    refused 'a range has two dots' git HEAD~1...HEAD -- ./suite
    refused 'nowhere: no such commit' git nowhere..HEAD -- ./suite
    refused 'cannot show a range' git HEAD~1.. --format folded -- ./suite
    refused 'not a range' git HEAD~1.. --bisect -- ./suite
}
