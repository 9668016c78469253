#!/usr/bin/env bats
# bats file_tags=reporter
# Where names and lines come from, whose code is whose, and what is said when debug information is missing.
load helpers

CASES=$FIXTURES/attribution
HASH_ROW='[["std::hash::operator()",19,100,"std::string copy"]]'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    g++ -O2 -g "$CASES/own_hash.cpp" -o app
    allocdiff run --stacks -o hash.dump -- ./app
}

# recorded DUMP ARGUMENTS...: ./app, with stacks.
recorded() {
    allocdiff run --stacks -o "$1" "${@:2}" -- ./app
}

# rows BASE HEAD ARGUMENTS...
rows() {
    allocdiff "$@" --advisory --format json 2>/dev/null |
        jq -c '[.benchmarks[0].sites[] | [.function, .line, .allocsDelta, .operation]]'
}

# hash_rows ARGUMENTS...: those of ./app, which is own_hash.cpp built with -DEXTRA.
hash_rows() {
    recorded head.dump "$@"
    rows "$BATS_FILE_TMPDIR/hash.dump" head.dump
}

# first_site DUMP ARGUMENTS...: its function and line.
first_site() {
    allocdiff show --format json "$@" | jq -c '.windows[0].sites | max_by(.allocs) | [.function, .line]'
}

notes() {
    allocdiff show --format json "$@" | jq -r '.notes[]'
}

@test "the user's std::hash is named from .dwo files, from a .dwp file and from one in --debug-dir" {
    g++ -O2 -g -gdwarf-4 -gsplit-dwarf -DEXTRA -c "$CASES/own_hash.cpp" -o app.o
    g++ app.o -o app
    same "$(hash_rows)" "$HASH_ROW"
    dwp -e app -o app.dwp
    rm app.dwo
    same "$(hash_rows)" "$HASH_ROW"
    mkdir elsewhere
    mv app.dwp elsewhere
    same "$(hash_rows --debug-dir elsewhere)" "$HASH_ROW"
    recorded head.dump
    has "$(notes head.dump)" "app: its split debug information (app.dwo) is missing"
    same "$(rows "$BATS_FILE_TMPDIR/hash.dump" head.dump --debug-dir elsewhere)" "$HASH_ROW"
}

@test "a .dwp file of DWARF 5 gives inlined functions" {
    packer=$(compgen -c llvm-dwp | head -1)
    [[ $packer ]] || skip "llvm-dwp is not installed"
    clang -O2 -g -gdwarf-5 -gsplit-dwarf -DCOPIED -I"$ROOT/shim" -c "$FIXTURES/blame.c" -o app.o
    clang app.o -o app
    "$packer" app.dwo -o app.dwp
    rm app.dwo
    recorded app.dump
    same "$(figure app.dump work '[.sites[] | select(.function == "make_text").callers[0].function] | unique')" \
        '["make_node"]'
}

@test "--debug-dir finds a debug file by name or by build ID, and a note says when it is needed" {
    compile app "$CASES/late_free.c"
    id=$(readelf -n app | sed -n 's/.*Build ID: //p')
    mkdir -p named "ids/.build-id/${id:0:2}"
    objcopy --only-keep-debug app named/app.debug
    cp named/app.debug "ids/.build-id/${id:0:2}/${id:2}.debug"
    objcopy --strip-all --add-gnu-debuglink=named/app.debug app
    recorded app.dump
    has "$(notes app.dump)" "its debug file app.debug is missing"
    for folder in named ids; do
        has "$(allocdiff show app.dump --debug-dir $folder)" "load_input  $CASES/late_free.c:7"
    done
    recorded app.dump --debug-dir named
    rm -r app named ids
    has "$(allocdiff show app.dump)" "load_input  $CASES/late_free.c:7"
}

@test "a --debug-dir that is no folder is refused" {
    refused "a folder that exists" show "$BATS_FILE_TMPDIR/hash.dump" --debug-dir absent
}

@test "sections compressed with zstd give lines, or a note" {
    compile app "$CASES/late_free.c"
    objcopy --compress-debug-sections=zstd app || skip "this objcopy cannot write zstd"
    recorded app.dump
    run -0 allocdiff show app.dump
    [[ $output == *late_free.c:7* ]] || has "$output" "compressed with zstd"
    has "$output" load_input
}

@test "a library that is deleted while loaded keeps its names, and gets its lines from --debug-dir" {
    compile app "$CASES/deleted_library.c"
    mkdir kept
    compile kept/plugin.so "$CASES/deleted_library.c" -DPLUGIN -shared -fPIC
    for side in base head; do
        cp kept/plugin.so .
        allocdiff run --stacks -o $side.dump -- ./app ./plugin.so
    done
    same "$(first_site head.dump)" '["plugin_work",null]'
    has "$(notes head.dump)" "plugin.so: it was deleted or replaced while it ran"
    same "$(rows base.dump head.dump --allow-same-build)" "[]"
    same "$(first_site head.dump --debug-dir kept)" '["plugin_work",11]'
}

@test "in a stripped library, the nearest function that has a name is blamed" {
    echo 'void *malloc(unsigned long); void *volatile seen;
        static void inner(void) { seen = malloc(9); } void store_open(void) { inner(); inner(); }' >store.c
    echo 'void store_open(void); int main(void) { store_open(); }' >main.c
    gcc -O0 -s -shared -fPIC store.c -o libstore.so
    gcc -g main.c "$PWD/libstore.so" -o app
    recorded app.dump
    same "$(first_site app.dump)" '["store_open",null]'
}

@test "a wrapper is known by its signature or, without debug information, by its use" {
    cat >app.c <<'END'
#include <stdlib.h>
void *obtain(size_t size) { return malloc(size); }
void *new_ring(size_t size) { return obtain(size); }
void one(void) { free(obtain(1)); }
void two(void) { free(obtain(2)); }
int main(void) { one(); two(); free(new_ring(3)); }
END
    for debug in -g -g0; do
        gcc -O0 $debug -fno-builtin app.c -o app
        recorded app.dump
        same "$(figure app.dump process:app '[.sites[].function] | sort')" '["new_ring","one","two"]'
    done
}

@test "Rust: the user's impls are the user's, with packed debug information too, and its allocator is not" {
    command -v rustc >/dev/null || skip "rustc is not installed"
    rustc -O -g --edition 2021 "$CASES/rust_blame.rs" -o app
    recorded base.dump
    rustc -O -g --edition 2021 -C split-debuginfo=packed --cfg extra "$CASES/rust_blame.rs" -o app
    test -s app.dwp
    recorded head.dump
    same "$(rows base.dump head.dump | jq -c 'map([(.[0] | sub(".*::"; "")), .[1], .[3]])')" \
        '[["index_words",33,"HashMap::with_capacity"],["from",29,"vec!"],["fmt",22,"vec!"]]'
}

@test "a row in C++ names the operation beneath it" {
    cat >app.cpp <<'END'
#include <deque>
#include <vector>
int main()
{
    std::deque<int> queue;
    std::vector<int> list;
    for (int i = 0; i < 9; i++)
        list.push_back(i);
}
END
    g++ -O0 -g app.cpp -o app
    recorded app.dump
    run -0 allocdiff show app.dump
    has "$output" "std::deque constructor"
    has "$output" "std::vector::push_back growth"
}

@test "a copy is blamed on the line that asked for it, and growth is named only where the caller can reserve" {
    cat >app.cpp <<'END'
#include <sstream>
#include <vector>
struct Buffer {
    char *data = fresh();
    static char *fresh() { return new char[9]; }
    Buffer() {}
    Buffer(const Buffer &) : data(fresh()) {}
    struct View { View(const Buffer &) { delete[] new char[7]; } };
};
void copy(const Buffer &buffer) { Buffer other = buffer; }
void view(const Buffer &buffer) { Buffer::View other = buffer; }
void text(std::ostringstream &out) { out.str(); }
void fill(std::vector<int> &list) { list.push_back(1); }
int main() { Buffer buffer; std::ostringstream out; out.width(40); out << 1; std::vector<int> list;
    copy(buffer); view(buffer); text(out); fill(list); }
END
    g++ -g -O0 app.cpp -o app
    allocdiff run --stacks -o app.dump -- ./app
    same "$(figure app.dump process:app '[.sites[] | select(.line // 99 | . < 14) | [.function, .operation]] | sort[]')" \
        '["Buffer::View::View",null]
["Buffer::fresh",null]
["copy","Buffer copy"]
["fill","std::vector::push_back growth"]
["text","std::ostringstream::str"]'
}

@test "a line in a vendored folder gives way to the project's, wherever the project itself lies" {
    mkdir -p external/project/third_party
    cd external/project
    echo 'char *text(void) { return strdup("x"); }' >third_party/text.h
    printf '#include <string.h>\n#include "third_party/text.h"\nvoid load(void) { text(); }\nint main(void) { load(); }\n' >app.c
    gcc -g -O0 -fno-builtin app.c -o app
    allocdiff run --stacks -o app.dump -- ./app
    same "$(figure app.dump process:app '[.sites[] | [.function, .line]]')" '[["load",3]]'
}

@test "a test framework that was copied into the project gives way to the test's line" {
    printf 'namespace Catch { void section() { delete new int; } }\nvoid test() { Catch::section(); }\nint main() { test(); }\n' >app.cpp
    g++ -g -O0 app.cpp -o app
    allocdiff run --stacks -o app.dump -- ./app
    same "$(figure app.dump process:app '[.sites[] | select(.line) | [.function, .line]]')" '[["test",2]]'
}
