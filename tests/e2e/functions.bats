#!/usr/bin/env bats
# --function and COUNTALLOC_FUNCTIONS: the figures, the program's behaviour, and what is said of a glob that fails.
# shellcheck disable=SC2030,SC2031,SC2154 # each test is a subshell, in which bats sets $output and $stderr
load helpers

SOURCES=$FIXTURES/functions
COUNTS='[.ops, .allocs, .bytes]'

setup_file() {
    export CALLS=$BATS_FILE_TMPDIR/calls THROWS=$BATS_FILE_TMPDIR/throws OBSTACLES=$BATS_FILE_TMPDIR/obstacles
    compile "$CALLS" "$SOURCES/calls.c" -O2
    compile "$THROWS" "$SOURCES/throws.cpp" -O2
    compile "$OBSTACLES" "$SOURCES/obstacles.c" -O2
}

# unchanged GLOBS COMMAND...: the command prints what it does natively, with stacks and without. Leaves a.dump.
unchanged() {
    local native
    native=$("${@:2}")
    for stacks in live 0; do
        agree "$(record a.dump COUNTALLOC_STACKS=$stacks COUNTALLOC_FUNCTIONS="$1" "${@:2}" || echo failed)" "$native"
        allocdiff show --format json --filter 'fn:*' a.dump | jq -c ".windows[] | [.name, $COUNTS]" >"$stacks.figures"
    done
}

# hooked GLOBS COMMAND...: the same, and stacks change no figure.
hooked() {
    unchanged "$@"
    agree "$(<live.figures)" "$(<0.figures)"
}

counts() {
    figure a.dump "fn:$1" "$COUNTS"
}

@test "a function's window equals one placed by hand, and equals --within" {
    allocdiff run --stacks=live --function parse -o a.dump -- "$CALLS" plain
    local all='[.ops, .allocs, .bytes, .frees, .netBytes, .peakBytes]'
    same "$(figure a.dump fn:parse "$all")" '[10,60,3030,30,30,300]'
    agree "$(figure a.dump fn:parse "$all")" "$(figure a.dump 'by hand' "$all")"
    same "$(allocdiff show --format json --within parse --filter process:calls a.dump |
        jq -c '.windows[] | [.allocs, .bytes]')" '[60,3030]'
}

@test "--function and --within take the same globs" {
    for glob in 'pars[[:lower:]]' 'pa[\]r]s[![:digit:]]' 'parse(int)'; do
        allocdiff run --stacks --function "$glob" -o a.dump -- "$CALLS" plain
        same "$(counts parse)" '[10,60,3030]'
        same "$(allocdiff show --format json --within "$glob" --filter process:calls a.dump | jq '.windows[].allocs')" 60
    done
}

@test "the hook is in no stack" {
    allocdiff run --stacks -o plain.dump -- "$CALLS" plain
    allocdiff run --stacks --function parse --function plain --function main -o hooked.dump -- "$CALLS" plain
    agree "$(allocdiff show --format folded --filter 'by hand' hooked.dump)" \
        "$(allocdiff show --format folded --filter 'by hand' plain.dump)"
}

@test "functions are found and counted alike by gcc and clang, at each level, with LTO, without PIE and with CET" {
    local protection=-fcf-protection=full
    [[ $(uname -m) == x86_64 ]] || protection=-mbranch-protection=standard
    for build in 'gcc -O0' "gcc -O3 -flto $protection" 'gcc -Os -fno-pie -no-pie' "clang -O1 $protection" 'clang -O3 -no-pie'; do
        # shellcheck disable=SC2086 # several words
        $build -D_GNU_SOURCE -I"$ROOT/shim" -pthread -o calls "$SOURCES/calls.c"
        hooked parse ./calls plain
        same "$(counts parse)" '[10,60,3030]'
    done
}

@test "arguments, results, errno and the caller's registers are kept" {
    hooked 'pass_*' "$CALLS" arguments
    same "$(counts pass_large) $(counts pass_varying) $(counts pass_nothing)" '[1,1,1] [1,1,1] [10,0,0]'
}

@test "each thread's calls are counted, and pthread_exit leaves the function" {
    hooked work "$CALLS" threads
    same "$(counts work)" '[40,40,800]'
    hooked leave_thread "$CALLS" thread_exit
    same "$(counts leave_thread)" '[3,3,90]'
}

@test "a signal handler can be hooked, on either stack, and counts in the function that it interrupts" {
    hooked on_signal,interrupted "$CALLS" signals
    same "$(counts on_signal) $(counts interrupted)" '[2,2,20] [2,4,2020]'
}

@test "coroutines leave a function in any order, and their calls that overlap count as one" {
    hooked task_step "$CALLS" coroutines
    same "$(counts task_step)" '[1,12,120]'
}

@test "a hooked call takes less than 1 KB more of a coroutine's stack" {
    compile coroutine "$SOURCES/coroutine_stack.c" -Wl,-z,now
    for stacks in 0 live; do
        local unhooked hooked
        unhooked=$(record a.dump COUNTALLOC_STACKS=$stacks ./coroutine)
        for setting in COUNTALLOC_POOLS=step:1 COUNTALLOC_FUNCTIONS=step; do
            hooked=$(record a.dump COUNTALLOC_STACKS=$stacks $setting ./coroutine)
            ((hooked < unhooked + 1024))
        done
        same "$(counts step)" '[2,4,40]'
    done
}

@test "a call that forks belongs to the parent, and the child's later calls count" {
    hooked split,after_split "$CALLS" forks
    same "$(counts split) $(counts after_split)" '[1,2,42] [2,2,600]'
}

@test "a longjmp closes the windows that it leaves, and no other" {
    hooked 'jump_*' "$CALLS" jumps
    same "$(counts jump_inner) $(counts jump_middle) $(counts jump_outer)" '[5,5,15] [5,10,265] [5,15,3265]'
}

@test "two million tail calls need no stack, and stay inside the first call" {
    hooked tail_even,tail_odd "$CALLS" tail_calls
    same "$(counts tail_even) $(counts tail_odd)" '[2,2,16] [2,2,16]'
}

@test "a function that ends the process is counted to the end" {
    allocdiff run --function finish -o a.dump -- "$CALLS" exit
    same "$(counts finish)" '[1,1,77]'
}

@test "libraries are hooked before their constructors, each time that they are loaded" {
    compile libfirst.so "$SOURCES/plugin.c" -shared -fPIC -DSIZE=10
    compile libsecond.so "$SOURCES/plugin.c" -shared -fPIC -DSIZE=1000 -O0
    hooked plugin_work "$CALLS" libraries
    same "$(counts plugin_work)" '[8,8,4040]'
    echo 'int plugin_call(void); int main(void) { return plugin_call() != 11; }' |
        gcc -x c - -o linked -L. -lfirst -Wl,-rpath,"$PWD"
    allocdiff run --function plugin_work -o a.dump -- sh -c './linked && ./linked'
    same "$(counts plugin_work)" '[4,4,40]'
}

@test "hooking a function changes no figure of a process that calls dlopen" {
    compile libfirst.so "$SOURCES/plugin.c" -shared -fPIC -DSIZE=10
    compile libsecond.so "$SOURCES/plugin.c" -shared -fPIC -DSIZE=1000
    record plain.dump "$CALLS" libraries
    record hooked.dump COUNTALLOC_FUNCTIONS=plugin_work "$CALLS" libraries
    local all='[.allocs, .bytes, .frees, .netBytes]'
    agree "$(figure hooked.dump process:calls "$all")" "$(figure plain.dump process:calls "$all")"
}

@test "a stripped program's functions are found in its debug file, and without that it is said to be stripped" {
    objcopy --only-keep-debug "$CALLS" calls.debug
    objcopy --strip-all --add-gnu-debuglink=calls.debug "$CALLS" calls
    hooked parse ./calls plain
    same "$(counts parse)" '[10,60,3030]'
    rm calls.debug
    refused 'calls has no symbols' run --function parse -- ./calls plain
}

@test "overloads and template instances share a window, and a glob may leave out namespaces" {
    hooked 'add,total,Cart::Cart,operator[]' "$THROWS"
    same "$(counts shop::Cart::add) $(counts shop::total)" '[2,2,210] [2,2,10]'
    same "$(counts shop::Cart::Cart) $(counts 'shop::Cart::operator[]')" '[4,4,4] [1,1,4]'
}

@test "an exception closes the windows that it leaves, after their destructors" {
    compile static "$SOURCES/throws.cpp" -static-libgcc -static-libstdc++
    for program in "$THROWS" ./static; do
        hooked reject,check "$program"
        same "$(figure a.dump fn:shop::reject '[.ops, .allocs, .bytes < 1000]')" '[3,9,true]'
        same "$(figure a.dump fn:shop::check "[.ops, .allocs, .bytes - $(figure a.dump fn:shop::reject .bytes)]")" '[3,12,15000]'
    done
}

@test "a Rust function has one window for all instances, and a panic closes it" {
    command -v rustc || skip 'there is no rustc'
    rustc -O -o panics "$SOURCES/panics.rs"
    hooked orders::keep,reject ./panics
    same "$(counts panics::orders::keep)" '[2,2,10]'
    same "$(figure a.dump fn:panics::orders::reject '[.ops, .bytes >= 900 and .bytes < 2000]')" '[1,true]'
    has "$(allocdiff show a.dump)" 'merges functions with equal code'
}

@test "with every function hooked, allocdiff prints what it does natively" {
    unchanged '*' allocdiff show --format json "$ROOT/tests/samples/v1/head.dump"
    # allocdiff hashes addresses, so it calls its comparison functions a varying number of times.
    agree "$(grep -v ',0,0]]$' live.figures)" "$(grep -v ',0,0]]$' 0.figures)"
    same "$(figure a.dump fn:main .ops) $(($(wc -l <0.figures) > 100))" '1 1'
    hooked '*' "$THROWS"
}

@test "with every function hooked, lua and sqlite print what they do natively" {
    compile interpreters "$SOURCES/interpreters.c" -I/usr/include/lua5.4 -l:liblua5.4.a -l:libsqlite3.a -lm
    # Lua seeds its hashes from addresses, so its figures do not repeat here.
    unchanged '*' ./interpreters lua "$(<"$SOURCES/errors.lua")"
    (($(wc -l <0.figures) > 200))
    hooked '*' ./interpreters sql "$(sed s/200000/2000/ "$ROOT/tests/workloads/insert.sql")"
    (($(wc -l <0.figures) > 200))
}

@test "random calls, tail calls, throws and jumps give a model's figures" {
    compile random "$SOURCES/random_calls.cpp" -O2
    for seed in 1 2 3 4; do
        record a.dump COUNTALLOC_FUNCTIONS='step?' COUNTALLOC_STACKS=$((seed % 2)) ./random $seed >expected
        agree "$(for number in 0 1 2 3; do counts step$number; done)" "$(<expected)"
    done
}

@test "the moved instructions of every function of libc and libstdc++ lead where the originals do" {
    [[ $(uname -m) == x86_64 ]] || skip 'this decodes x86-64'
    link_shim libcheck.so "$SOURCES/relocation_check.c"
    run -0 --separate-stderr record a.dump LD_PRELOAD="$PWD/libcheck.so" "$THROWS"
    read -r checked relative refused <<<"$stderr"
    ((checked > 5000 && relative > 500 && refused < checked / 50))
}

@test "one more allocation in a function is a regression of its window" {
    sed 's/kept = malloc(1);/& allocate(5);/' "$SOURCES/calls.c" >more.c
    compile more more.c -O2
    run -1 allocdiff ab --function parse --filter 'fn:*' --gate allocs --runs 2 --base "'$CALLS' plain" --head './more plain'
    has "$output" fn:parse
}

@test "a glob that matches nothing is refused with the nearest names, however it was recorded" {
    refused '--function step_plian: no function matches' run --function step_plian -- "$OBSTACLES"
    has "$stderr" step_plain
    record a.dump COUNTALLOC_FUNCTIONS='step_plain,Step_Pl*' "$OBSTACLES"
    refused "'Step_Pl*': no function matches" show a.dump
    has "$stderr" step_plain
    refused 'no function matches' a.dump a.dump --allow-same-build
    run -0 allocdiff a.dump a.dump --allow-same-build --exclude 'fn:Step*'
}

@test "a glob whose functions are never called is refused" {
    refused 'no function that matches was called' run --function step_plain --function never_called -- "$OBSTACLES"
}

@test "a function that cannot be hooked is refused by name, and is a note under a wildcard" {
    refused 'step_loop cannot be hooked, because it jumps back' run --function step_loop -- "$OBSTACLES"
    run -0 allocdiff run --function 'step_*' -o a.dump -- "$OBSTACLES"
    same "$(counts step_plain)" '[1,1,8]'
    has "$(allocdiff a.dump a.dump --allow-same-build)" 'step_loop cannot be hooked'
}

@test "a function whose rare path jumps back into its first instructions is refused" {
    [[ $(uname -m) == x86_64 ]] || skip "only on x86-64 does a hook cover several instructions"
    refused 'detour cannot be hooked, because it jumps back' run --function detour -- "$OBSTACLES"
}

@test "a function that gcc split has no figures if a caller inlined its first part, and right ones otherwise" {
    gcc -O2 -g "$SOURCES/split.c" -o split
    has "$(nm split)" lookup.part.0
    refused 'gcc split it' run --function lookup -- ./split
    refused 'gcc split it' run --function 'look*' -- ./split
    run -0 allocdiff run --function '[ls]*' -o a.dump -- ./split
    has "$output" 'lookup cannot be hooked, because gcc split it'
    same "$(allocdiff show --format json --filter 'fn:*' a.dump | jq -c '[.windows[].name]')" '["fn:serve"]'
    allocdiff run --function lookup -o a.dump -- ./split whole
    same "$(counts lookup)" '[100,10,640]'
}

@test "a function that gcc split on one side only gets no verdict, even under a wildcard" {
    gcc -O2 -g "$SOURCES/split.c" -o split
    gcc -O2 -g -fno-partial-inlining "$SOURCES/split.c" -o whole
    for program in split whole; do
        allocdiff run --function '[ls]*' -o $program.dump -- ./$program
    done
    refused 'split.dump: fn:lookup cannot be compared' split.dump whole.dump
    refused 'split.dump: fn:lookup cannot be compared' whole.dump split.dump
    run -0 allocdiff --gate allocs --exclude fn:lookup split.dump whole.dump
}

@test "a function gets no verdict if one side inlined some of its calls, and is judged if both did" {
    compile whole "$SOURCES/inlined_once.c"
    compile inlined "$SOURCES/inlined_once.c" -DINLINED
    refused 'head: fn:lookup cannot be compared, because on this side it is inlined' \
        ab --runs 2 --function lookup --base ./whole --head ./inlined
    refused 'base: fn:lookup cannot be compared' ab --runs 2 --function lookup --base ./inlined --head ./whole
    run -0 allocdiff ab --runs 2 --gate allocs --allow-same-build --function lookup --base ./inlined --head ./inlined
}

@test "functions that gcc or the linker merged have no figures, and an alias is no such function" {
    compile by_gcc "$SOURCES/merged.c" -O2 -DLINKAGE=static -fuse-ld=bfd
    compile by_linker "$SOURCES/merged.c" -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all
    for program in ./by_gcc ./by_linker; do
        refused 'it shares its code with work_large' run --function work_small -- $program
    done
    run -0 allocdiff run --function 'work_*' -o a.dump -- ./by_gcc
    has "$output" '2 functions cannot be hooked'
    same "$(allocdiff show --format json --filter 'fn:*' a.dump | jq -c "[.windows[] | [.name, $COUNTS]]")" \
        '[["fn:work_once",[1,1,7]]]'
}

@test "under allocdiff git, two Rust functions with equal code have a window each" {
    command -v cargo || skip 'there is no cargo'
    mkdir -p app/src && cd app
    printf '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
    cp "$SOURCES/equal_code.rs" src/main.rs
    git init -q . && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm base
    sed -i 's/SMALL_COPIES: usize = 0/SMALL_COPIES: usize = 1/' src/main.rs
    run -1 --separate-stderr allocdiff git HEAD --build 'cargo build --offline --release' --function 'bench_*' \
        --gate allocs --format json -- target/release/app
    same "$(jq -c '[.benchmarks[] | [.fullName, .regressed]] | sort' <<<"$output")" \
        '[["fn:app::bench_large",false],["fn:app::bench_small",true]]'
    lacks "$output" 'merges functions'
}

@test "a Rust function that may have been merged gets a note: in a dependency, or under a plain name" {
    command -v cargo || skip 'there is no cargo'
    mkdir -p app/src app/outside/src && cd app
    printf '[package]\nname = "outside"\nversion = "0.1.0"\n' >outside/Cargo.toml
    printf '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\noutside.path = "outside"\n' >Cargo.toml
    printf '[workspace]\nexclude = ["outside"]\n' >>Cargo.toml
    echo '#[inline(never)] pub fn work() { std::hint::black_box(0); }' >outside/src/lib.rs
    { echo 'extern crate outside; #[no_mangle] #[inline(never)] pub fn plain() { outside::work(); black_box(1); }' &&
        sed '1d; s/^fn main() {/& plain();/' "$SOURCES/equal_code.rs"; } >src/main.rs
    git init -q . && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm base
    echo >>src/main.rs
    run -0 allocdiff git HEAD --runs 1 --warmup 0 --build 'RUSTFLAGS=-O cargo build --offline' \
        --function bench_small --function bench_large --function work --function plain -- target/debug/app
    same "$(grep -oP '(?<=--function )\w+(?=: when rustc optimises)' <<<"$output" | sort -u | xargs)" 'plain work'
}

@test "inlined copies are a note with the cure, which outlasts the binary, and an error if there is no other copy" {
    cp "$OBSTACLES" program
    refused 'always_inlined is inlined in main, and no other copy was called; mark it noinline' \
        run --function always_inlined -- ./program
    run -0 allocdiff run --function partly_inlined --function step_plain -o a.dump -- ./program
    has "$output" 'partly_inlined is inlined in main'
    rm program
    run -0 allocdiff show a.dump
    has "$output" 'partly_inlined is inlined in main'
    lacks "$output" 'step_plain is inlined'
}

@test "where code cannot be made writable, the program runs on and the run is refused" {
    compile restrict "$SOURCES/no_writable_code.c" -lseccomp
    ./restrict "$OBSTACLES" || skip 'seccomp filters cannot be installed here'
    refused 'does not let its code be made writable' run --function step_plain -- ./restrict "$OBSTACLES"
}

@test "without the decoder, the program runs on and the run is refused" {
    [[ $(uname -m) == x86_64 ]] || skip 'only x86-64 needs a decoder'
    # A library of the decoder's name, but with nothing in it, is found first.
    gcc -shared -x c /dev/null -o "$(readelf -d "$(gcc -print-file-name=libZydis.so)" | grep -o 'libZydis[.a-z0-9]*')"
    record a.dump LD_LIBRARY_PATH="$PWD" COUNTALLOC_FUNCTIONS=step_plain "$OBSTACLES"
    refused 'install Zydis' show a.dump
}

@test "a library that the shim loads for itself is relocated, with plain and with packed relocations" {
    link_shim libcheck.so "$SOURCES/private_library.c"
    echo "int atoi(const char *), zeros[5000];
          const char *texts[] = {$(seq -s, -f '"%g"' 100), [300] = \"1000\"};
          int sum(void) { int n = zeros[4999]; for (int i = 0; i <= 300; i++) n += texts[i] ? atoi(texts[i]) : 0; return n; }" >table.c
    for packing in nopack-relative-relocs pack-relative-relocs; do
        gcc -shared -fPIC -Wl,-z,$packing -o libtable.so table.c
        same "$(record a.dump LD_LIBRARY_PATH="/nowhere::$PWD" LD_PRELOAD="$PWD/libcheck.so" /bin/true)" 6050
    done
    echo 'not a library' >libtable.so
    same "$(record a.dump LD_LIBRARY_PATH="$PWD" LD_PRELOAD="$PWD/libcheck.so" /bin/true)" -1
}

@test "a run that hooks nothing does not load the decoder" {
    [[ $(uname -m) == x86_64 ]] || skip 'only x86-64 needs a decoder'
    lacks "$(record a.dump cat /proc/self/maps)" Zydis
    has "$(record a.dump COUNTALLOC_FUNCTIONS=read cat /proc/self/maps)" Zydis
}
