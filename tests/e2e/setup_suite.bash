# Builds the one fixture that most tests use. See tests/fixtures/script.c.
setup_suite() {
    local root
    root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
    export SCRIPT=$BATS_SUITE_TMPDIR/script
    gcc -D_GNU_SOURCE -O1 -g -fno-builtin -pthread -I"$root/shim" -o "$SCRIPT" "$root/tests/fixtures/script.c"
}
