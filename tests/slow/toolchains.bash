# Fetches other compilers and libraries for the slow tests, and keeps them in $TOOLCHAINS between runs.
TOOLCHAINS=${TOOLCHAINS:-$BUILD/toolchains}

# from_conda NAME PACKAGE...: installs packages of conda-forge in $TOOLCHAINS/NAME, unless they are there.
from_conda() {
    [[ ! -d $TOOLCHAINS/$1/conda-meta ]] || return 0
    command -v micromamba >/dev/null || skip "micromamba is not installed"
    micromamba create --yes --quiet --prefix "$TOOLCHAINS/$1" --channel conda-forge "${@:2}"
}

# from_debian NAME ARCHITECTURE PACKAGE...: unpacks packages in $TOOLCHAINS/NAME, and leaves the system alone.
from_debian() {
    [[ -d $TOOLCHAINS/$1/usr ]] || "$ROOT/.packaging/unpack" "$TOOLCHAINS/$1" "${@:2}"
}

# build_here MAKE_ARGUMENTS...: builds the library and the tool in ./build, with warnings as errors.
build_here() {
    make -s -C "$ROOT" -j"$(nproc)" BUILD="$PWD/build" WERROR=-Werror CFLAGS='-O1 -g' CPPFLAGS= LDFLAGS= "$@"
}

# names_the_line REPORT: the report blames the line that add_allocation adds, with its callers.
names_the_line() {
    has "$1" "+10 allocs  +1,000 B"
    has "$1" "parse  bench.c:$MARKED_LINE"
    has "$1" "<- measure <- main"
}
