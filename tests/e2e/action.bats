# The GitHub Action's scripts, run as the runner would, against a mock of the API.
# shellcheck disable=SC2016,SC2030,SC2031 # the inputs are not to be expanded; each test has its own environment
load helpers
load ../fixtures/project/repository

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # These tests may themselves run in a workflow.
    unset "${!GITHUB_@}" "${!INPUT_@}"
    export RUNNER_TEMP=$PWD GITHUB_STEP_SUMMARY=$PWD/summary GITHUB_OUTPUT=$PWD/outputs
    ACTION=$ROOT/.github/actions/allocdiff
}

teardown() {
    [[ -z ${mock:-} ]] || kill "$mock"
}

# A pull request, and a checkout of the action whose build only links to what is already built.
prepare_gate() {
    mkdir -p checkout/{.github/actions,.packaging,shim,reporter}
    cp -r "$ACTION" checkout/.github/actions/
    ACTION=$PWD/checkout/.github/actions/allocdiff
    printf '#!/bin/sh\necho "setup $*, CFLAGS=$CFLAGS"\n' >checkout/.packaging/setup
    chmod +x checkout/.packaging/setup
    printf 'all:\n\tln -s "%s" $(BUILD) && echo built >>../builds\n' "$BUILD" >checkout/Makefile
    new_repository project
    git update-ref refs/remotes/origin/main main
    export GITHUB_BASE_REF=main INPUT_COMMAND=./bench INPUT_BUILD=make INPUT_RUNS=1 INPUT_FLAGS='--warmup 0'
}

# The lines of a log that the runner would obey.
obeyed() {
    awk 'resume { if ($0 == resume) resume = ""; next }
         sub(/^::stop-commands::/, "") { resume = "::" $0 "::"; next }
         /^[ \t]*::|##\[/' <<<"$1"
}

prepare_comment() {
    echo '[]' >comments.json
    python3 "$ROOT/tests/mocks/github_api.py" comments.json port 2>requests 3>&- &
    mock=$!
    await test -s port
    GITHUB_API_URL=http://127.0.0.1:$(<port)
    export GITHUB_API_URL GITHUB_REPOSITORY=owner/project GITHUB_WORKFLOW=CI GITHUB_JOB=gate PULL_REQUEST=7 \
        INPUT_TOKEN=bot REPORTS=$PWD/reports no_proxy=127.0.0.1
    mkdir reports
}

post() {
    echo "$1" >reports/report.md
    "$ACTION/comment"
}

# The report in each comment, in order.
posted() {
    jq -r '[.[].body | split("\n")[1] | values] | join(" ")' comments.json
}

@test "action: a regression fails the job, with a summary and an annotation on the line" {
    prepare_gate
    add_allocation
    CFLAGS=-O0 run -1 "$ACTION/gate"
    has "$output" $'setup build, CFLAGS=\nREGRESSED'
    has "$(obeyed "$output")" "::error file=bench.c,line=$MARKED_LINE,title=json/parse regressed::"
    has "$(head -1 ../summary)" "### REGRESSED: 1 of 6 windows"
    same "$(head -1 ../outputs)" status=1
    same "$(ls "$(sed -n 's/^reports=//p' ../outputs)")" "$(printf 'report.%s\n' html json md sarif xml)"
}

@test "action: a push is compared with the commit before it, and a new branch with the default one" {
    prepare_gate
    unset GITHUB_BASE_REF
    add_allocation
    commit
    echo words >README
    commit
    EVENT_BASE=$(git rev-parse HEAD~1) DEFAULT_BRANCH=main run -0 "$ACTION/gate"
    same "$(obeyed "$output")" ""
    has "$(<../summary)" "### NO REGRESSION"
    EVENT_BASE=$(printf '%040d' 0) DEFAULT_BRANCH=main run -1 "$ACTION/gate"
}

@test "action: on a tag, a new branch, a manual run or a schedule at the default branch's tip, the last change is judged" {
    prepare_gate
    unset GITHUB_BASE_REF
    add_allocation
    commit
    commit "Run the checks again" --allow-empty
    git update-ref refs/remotes/origin/main HEAD
    EVENT_BASE=$(printf '%040d' 0) DEFAULT_BRANCH=main GITHUB_REF_NAME=v1.0 run -1 "$ACTION/gate"
    has "$(obeyed "$output")" "::error file=bench.c,line=$MARKED_LINE,"
    echo words >README
    commit
    git update-ref refs/remotes/origin/main HEAD
    GITHUB_REF_NAME=main run -0 "$ACTION/gate"
}

@test "action: a repository's first commit passes, if it builds and runs" {
    prepare_gate
    unset GITHUB_BASE_REF
    EVENT_BASE=$(printf '%040d' 0) DEFAULT_BRANCH=main run -0 "$ACTION/gate"
    has "$(<../summary)" "the first commit of the repository"
    same "$(ls "$(sed -n 's/^reports=//p' ../outputs)")" "$(printf 'report.%s\n' html json md sarif xml)"
    INPUT_BUILD=false DEFAULT_BRANCH=main run -2 "$ACTION/gate"
    # A history that was replaced has an earlier commit, with which it cannot be compared.
    add_allocation
    commit 'Start again' --amend
    EVENT_BASE=$(git rev-parse main) DEFAULT_BRANCH=main run -2 "$ACTION/gate"
}

@test "action: a shallow checkout has no verdict, and is told what to do" {
    prepare_gate
    unset GITHUB_BASE_REF
    add_allocation
    commit
    git clone -q --depth 1 "file://$PWD" ../shallow
    cd ../shallow
    DEFAULT_BRANCH=topic run -2 "$ACTION/gate"
    has "$(<../summary)" "fetch-depth: 0"
}

@test "action: with gate waste, a leak fails until the summary's accept line is in a commit" {
    prepare_gate
    sed -i 's|/\* MARK \*/|(void)!malloc(100);|' bench.c
    commit
    INPUT_GATE=waste run -1 "$ACTION/gate"
    same "$(jq -c '[.runs[0].results[] | select(.level == "error").locations[0].physicalLocation.region.startLine] | unique' \
        "$(sed -n 's/^reports=//p' ../outputs)/report.sarif")" "[$MARKED_LINE]"
    commit "Keep the blocks" --allow-empty -m "$(grep -o 'Allocdiff-Accept: .*' ../summary)"
    INPUT_GATE=waste run -0 "$ACTION/gate"
}

@test "action: a range judges each commit" {
    prepare_gate
    add_allocation
    commit "Allocate more"
    echo words >README
    commit "Add words"
    INPUT_BASE=main..HEAD run -1 "$ACTION/gate"
    same "$(jq -c '[.history[] | .subject, .regressed]' "$(sed -n 's/^reports=//p' ../outputs)/report.json")" \
        '["Allocate more",true,"Add words",false]'
    has "$(<../summary)" "Allocate more"
}

@test "action: test-files names the files that are held as the base has them" {
    prepare_gate
    add_allocation
    export INPUT_TESTS=parse INPUT_FLAGS='--warmup 0 --filter test:*'
    INPUT_TEST_FILES=Makefile run -1 "$ACTION/gate"
    INPUT_TEST_FILES="Makefile *.c" run -0 "$ACTION/gate"
    has "$output" "held as base has them"
}

@test "action: a broken build is exit 2, with a summary, and its output stays text" {
    prepare_gate
    add_allocation
    INPUT_BUILD=$'echo "::add-mask::x"\necho "##[error]y"; false' run -2 "$ACTION/gate"
    has "$output" "add-mask"
    has "$(<../summary)" "### NO VERDICT"
    has "$(obeyed "$output")" "::error title=allocdiff has no verdict::the build of base"
    same "$(obeyed "$output" | wc -l)" 1
}

@test "action: there is a summary when allocdiff cannot be built, or the inputs are wrong" {
    prepare_gate
    INPUT_COMMAND="./bench 'open" run -2 "$ACTION/gate"
    INPUT_FLAGS=--nonsense run -2 "$ACTION/gate"
    INPUT_COMMAND='' run -2 "$ACTION/gate"
    printf '#!/bin/sh\nprintf ::warning::unfinished; false\n' >../checkout/.packaging/setup
    run -2 "$ACTION/gate"
    same "$(obeyed "$output" | cut -d: -f3)" "error title=allocdiff has no verdict"
    same "$(grep -c '^### NO VERDICT' ../summary)" 4
    has "$(<../summary)" "a quote that is not closed"
    has "$(<../summary)" "--nonsense is not a flag"
    has "$(<../summary)" "could not be built"
}

@test "action: quotes in the inputs group words, and nothing is expanded" {
    prepare_gate
    add_allocation
    INPUT_COMMAND='./bench "a b" $(false) *' INPUT_FLAGS=$'--warmup 0\n--accept "json/*"' run -0 "$ACTION/gate"
    has "$(<../summary)" "--accept 'json/*' -- ./bench 'a b' '\$(false)' '*'"
}

@test "action: allocdiff is built once for each state of its sources, and again if the cached build is broken" {
    prepare_gate
    add_allocation
    "$ACTION/tool" outputs
    "$ACTION/tool" build
    folder=$(sed -n 's/^folder=//p' ../outputs)
    same "$(cd "$folder" && echo *)" "allocdiff libcountalloc.so"
    run -1 "$ACTION/gate"
    same "$(wc -l <../builds)" 1
    echo false >"$folder/allocdiff"
    run -1 "$ACTION/gate"
    same "$(wc -l <../builds)" 2
    touch ../checkout/shim/new.c
    "$ACTION/tool" outputs
    same "$(grep ^key= ../outputs | sort -u | wc -l)" 2
}

@test "action: it works as root in a workspace of another user's, and leaves git's settings as they were" {
    [[ $(id -u) == 0 ]] || skip "only root can give a folder to another user"
    needs_git 2.36
    prepare_gate
    (new_repository nested)
    add_allocation
    chown -R 1001 .
    export HOME=$BATS_TEST_TMPDIR/home INPUT_BUILD='git config user.kept && git describe --always && make'
    unset GIT_CONFIG_GLOBAL XDG_CONFIG_HOME
    mkdir "$HOME"
    printf '[user]\nkept = true\n' >~/.gitconfig
    GITHUB_WORKSPACE=$PWD run -1 "$ACTION/gate"
    run -2 "$ACTION/gate"
    has "$output" "dubious ownership"
}

@test "action: an annotation is on the line of the pull request's head, not of the merge that was built" {
    prepare_gate
    add_allocation
    commit
    git checkout -q main
    sed -i '1s/^/\n\n/' bench.c
    commit "Move every line down"
    git update-ref refs/remotes/origin/main main
    git checkout -q --detach
    git merge -q --no-edit topic
    merged_line=$(line_of 'malloc(100)' bench.c)
    ((merged_line > MARKED_LINE))
    GITHUB_REF=refs/pull/7/merge GITHUB_SHA=$(git rev-parse HEAD) run -1 "$ACTION/gate"
    has "$(obeyed "$output")" "::error file=bench.c,line=$MARKED_LINE,"
    GITHUB_REF=refs/heads/main GITHUB_SHA=$(git rev-parse HEAD) run -1 "$ACTION/gate"
    has "$(obeyed "$output")" "::error file=bench.c,line=$merged_line,"
}

@test "action: it updates its own comment on any page, and leaves other comments alone" {
    prepare_comment
    post first
    jq '(.[0] | .id = 1 | .user = {login: "visitor", type: "User"}) as $copy
        | [$copy] + [range(2; 230) | {id: ., user: {type: "Bot"}, body: "other"}] + .' comments.json >seeded
    mv seeded comments.json
    post second
    same "$(posted)" "first second"
    same "$(jq length comments.json)" 230
}

@test "action: each matrix entry and each key has a comment of its own, with a personal token too" {
    prepare_comment
    export INPUT_TOKEN=person
    MATRIX='{"cc": "gcc"}' post a
    MATRIX='{"cc": "clang"}' post b
    INPUT_COMMENT_KEY='--> <b>' post c
    MATRIX='{"cc": "clang"}' post d
    same "$(posted)" "a d c"
    has "$(jq -r '.[1].body' comments.json)" "CI / gate (clang)"
    has "$(jq -r '.[2].body' comments.json)" "--&gt; &lt;b&gt;"
}

@test "action: a token that may not write, or an outage, is a notice and no failure" {
    prepare_comment
    INPUT_TOKEN=fork run -0 post report
    has "$output" "::notice title=allocdiff left no comment::the token may not comment (HTTP 403)"
    INPUT_TOKEN=outage run -0 post report
    has "$output" "HTTP 502"
    prints_nothing posted
}

@test "action: no expression is pasted into a shell command" {
    run -0 grep 'run:' "$ACTION/action.yml"
    same "$(tr -d ' ' <<<"$output")" "$(printf "run:'\"\$GITHUB_ACTION_PATH/%s'\n" 'tool"'{outputs,build} {gate,comment}'"')"
}

@test "action: the workflow, and its use of the action, pass actionlint" {
    command -v actionlint >/dev/null || skip "actionlint is not installed"
    # actionlint finds a local action only inside a repository, which a tarball is not.
    git init -q
    cp -r "$ROOT/.github" .
    actionlint
}
