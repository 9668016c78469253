#!/usr/bin/env bats
# Stacks on aarch64, under qemu-user, with return addresses that are signed.
# shellcheck disable=SC2154 # bats sets $stderr
load helpers

cross() {
    aarch64-linux-gnu-gcc -D_GNU_SOURCE -mbranch-protection=standard -fno-builtin -I"$ROOT/shim" "$@"
}

setup_file() {
    export ARM=$BATS_FILE_TMPDIR QEMU_LD_PREFIX=/usr/aarch64-linux-gnu MISSING=
    for tool in aarch64-linux-gnu-gcc qemu-aarch64; do
        command -v $tool >/dev/null || { MISSING=$tool && return; }
    done
    [[ -e $UNPACKED/usr/lib/aarch64-linux-gnu ]] || { MISSING='libunwind for aarch64' && return; }
    make -s -C "$ROOT" BUILD="$ARM" CC=aarch64-linux-gnu-gcc CFLAGS='-O1 -mbranch-protection=standard' CPPFLAGS= \
        LDFLAGS= DEMANGLER=no "$ARM/libcountalloc.so"
}

setup() {
    [[ -z $MISSING ]] || skip "$MISSING is not installed"
    cd "$BATS_TEST_TMPDIR" || return
}

# emulate LIBRARY PROGRAM...: on a processor that signs with a quick algorithm.
emulate() {
    env COUNTALLOC_OUT=run.dump COUNTALLOC_STACKS="${STACKS:-live}" \
        QEMU_SET_ENV="LD_PRELOAD=$1,LD_LIBRARY_PATH=$UNPACKED/usr/lib/aarch64-linux-gnu" \
        qemu-aarch64 -cpu max,pauth-impdef=on "${@:2}"
}

@test "aarch64: a stack goes through signed return addresses and a signal handler" {
    cat >signed.c <<'C'
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
static int is_signed;
/* 0x2d is the opcode that marks a signed return address. Here it is also an operand, of DW_CFA_GNU_args_size. */
void inner(void) { free(malloc(7771)); is_signed |= ((uintptr_t *)__builtin_frame_address(0))[1] >> 48 != 0; }
void handler(int number) { inner(); }
void outer(void) { __asm__(".cfi_escape 0x2e, 0x2d, 0x2d, 0x2e, 0x2d, 0x2d"); raise(SIGUSR1); }
int main(void) { signal(SIGUSR1, handler); for (int i = 0; i < 20; i++) outer(); return !is_signed; }
C
    cross -O0 -g -o signed signed.c
    emulate "$ARM/libcountalloc.so" ./signed
    same "$(figure run.dump process:signed '[.sites[] | select(.largest == 7771) | .allocs, .peakBytes, .function,
        (.callers[].function | select(IN("handler", "outer", "main")))]')" '[20,7771,"inner","handler","outer","main"]'
}

@test "aarch64: the walk equals libgcc's through alloca, realigned frames, signals and longjmp" {
    mapfile -t objects < <(find "$ARM/shim" -name '*.o')
    cross -O1 -fPIC -shared -o libcheck.so "$FIXTURES/walk_check.c" "${objects[@]}" \
        -Wl,--wrap=waste_allocated,--wrap=waste_allocated_by_glibc,-z,now
    cross -O2 -w -DROUNDS=5000 -o odd_frames "$ROOT/tests/workloads/odd_frames.c"
    STACKS=waste run -0 --separate-stderr emulate "$PWD/libcheck.so" ./odd_frames
    has "$stderr" agreed
    ((${stderr% agreed} >= 5000))
}
