# Shared by the end-to-end tests. Each test starts in an empty folder of its own.
# shellcheck disable=SC2034,SC2154 # bats sets $status, $output and $stderr; the tests use these variables
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHIM=$BUILD/libcountalloc.so
FIXTURES=$ROOT/tests/fixtures
PATH=$BUILD:$PATH
export UNPACKED=${UNPACKED:-$ROOT/build/packages}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# compile OUTPUT SOURCE [FLAGS...]: a C or C++ program, in which every malloc that is written is made.
compile() {
    local compiler=(gcc -D_GNU_SOURCE)
    [[ $2 == *.cpp ]] && compiler=(g++ -std=c++17 -fno-allocation-dce)
    "${compiler[@]}" -O1 -g -fno-builtin -pthread -I"$ROOT/shim" -o "$1" "${@:2}"
}

# link_shim OUTPUT FLAGS...: a library of the shim's objects, but for the one that $WITHOUT names.
link_shim() {
    local source objects=()
    while read -r source; do
        [[ $source == "${WITHOUT:-}" ]] || objects+=("$BUILD/${source%.c}.o")
    done < <(cd "$ROOT" && find shim -name '*.c' -not -path 'shim/rust/*')
    gcc -D_GNU_SOURCE -O2 -fPIC -shared -I"$ROOT/shim" -o "$@" "${objects[@]}" -liberty -Wl,-z,now,--exclude-libs,ALL
}

# record DUMP [NAME=VALUE...] COMMAND...: runs a command with a bare LD_PRELOAD.
record() {
    env COUNTALLOC_OUT="$1" LD_PRELOAD="$SHIM" "${@:2}"
}

# fail_test MESSAGE: fails, even inside $(...). The shell ignores the status of a substitution in an argument,
# so the message is also kept in a file, which makes the check around the substitution fail.
fail_test() {
    echo "$1" | tee -a "$BATS_TEST_TMPDIR/.failures" >&2
    return 1
}

nothing_failed() {
    [[ ! -e $BATS_TEST_TMPDIR/.failures ]]
}

# figure DUMP WINDOW FILTER: a jq filter applied to one window of `show --format json`. It must give a value.
figure() {
    allocdiff show --format json "$1" | jq -c --arg name "$2" ".windows[] | select(.name == \$name) | $3" | grep . ||
        fail_test "$1 has no window $2, or the window has no $3"
}

# same ACTUAL EXPECTED: for an expected value that the test spells out. To compare two results, use `agree`.
same() {
    nothing_failed || return
    [[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2; return 1; }
}

# agree FIRST SECOND: two results are equal, and not merely because both commands found nothing.
agree() {
    [[ $1 && $1 != null && $1 != '[]' ]] || { echo "there is nothing to compare: '$1'" >&2; return 1; }
    same "$1" "$2"
}

# prints_nothing COMMAND...: the command succeeds, and its output is empty.
prints_nothing() {
    local printed
    printed=$("$@") || return
    same "$printed" ""
}

# has TEXT PART: PART is in TEXT. An empty PART is refused, because every text has it.
has() {
    nothing_failed || return
    [[ $2 && $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2; return 1; }
}

# lacks TEXT PART: PART is not in TEXT. An empty TEXT is refused, because it lacks everything.
lacks() {
    nothing_failed || return
    [[ $1 ]] || { echo "expected some text without: $2" >&2; return 1; }
    [[ $1 != *"$2"* ]] || { printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2; return 1; }
}

# line_of PATTERN FILE: the number of the line that matches.
line_of() {
    grep -n -- "$1" "$2" | cut -d: -f1 | grep . || fail_test "no line of $2 matches $1"
}

# refused PART ARGUMENTS...: allocdiff exits with 2, and says PART in one line on stderr.
refused() {
    run -2 --separate-stderr allocdiff "${@:2}"
    has "$stderr" "$1"
    same "$(wc -l <<<"$stderr")" 1
}

# await COMMAND...: polls until it succeeds, for up to 20 seconds.
await() {
    for _ in $(seq 1000); do
        "$@" && return
        sleep 0.02
    done
    echo "gave up waiting for: $*" >&2
    return 1
}

# markers DUMP SIZE: how many blocks of that size a dump with stacks holds.
markers() {
    jq -s --argjson size "$2" '[.[] | select(.type == "sites").rows[] |
        if length > 4 then select(.[6] == $size)[7] else select(.[2] == .[1] * $size)[1] end] | add' "$1"
}
