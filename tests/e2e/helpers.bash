# Shared by the end-to-end tests. Each test starts in an empty folder of its own.
# shellcheck disable=SC2034,SC2154 # bats sets $status, $output and $stderr; the tests use these variables
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHIM=$BUILD/libcountalloc.so
FIXTURES=$ROOT/tests/fixtures
PATH=$BUILD:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# compile OUTPUT SOURCE [FLAGS...]: a C or C++ program, in which every malloc that is written is made.
compile() {
    local compiler=(gcc -D_GNU_SOURCE)
    [[ $2 == *.cpp ]] && compiler=(g++ -std=c++17 -fno-allocation-dce)
    "${compiler[@]}" -O1 -g -fno-builtin -pthread -I"$ROOT/shim" -o "$1" "${@:2}"
}

# record DUMP [NAME=VALUE...] COMMAND...: runs a command with a bare LD_PRELOAD.
record() {
    env COUNTALLOC_OUT="$1" LD_PRELOAD="$SHIM" "${@:2}"
}

# figure DUMP WINDOW FILTER: a jq filter applied to one window of `show --format json`.
figure() {
    allocdiff show --format json "$1" | jq -c --arg name "$2" ".windows[] | select(.name == \$name) | $3"
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2; return 1; }
}

# has TEXT PART, and its opposite.
has() {
    [[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2; return 1; }
}

lacks() {
    [[ $1 != *"$2"* ]] || { printf 'expected not to find: %s\nin: %s\n' "$2" "$1" >&2; return 1; }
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
