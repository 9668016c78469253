#!/usr/bin/env bats
# The includes of each half go one way, in the order that its README gives.
load helpers

# includes HALF: a line "MODULE INCLUDED" for each include. A module is a path without .c or .h.
includes() {
    (cd "$ROOT/$1" && grep -rHoP --include='*.[ch]' '^#include "\K[^"]+/[^"]+' -- */) |
        sed -E 's/\.[ch]:/ /; s/\.h$//' | sort -u
}

# folders HALF: the folders in the README's table, from the top.
folders() {
    # shellcheck disable=SC2016 # the backticks are Markdown's
    grep -oP '^\| `\K[a-z_]+(?=/` \|)' "$ROOT/$1/README.md"
}

@test "each README lists exactly the folders of its half" {
    for half in shim reporter; do
        same "$(folders $half | sort)" "$(find "$ROOT/$half" -mindepth 1 -maxdepth 1 -type d -printf '%f\n' | sort)"
    done
}

@test "a folder includes only those below it in its README" {
    for half in shim reporter; do
        includes $half >edges
        has "$(<edges)" ' base/'
        awk 'NR == FNR { rank[$1] = FNR; next }
             { split($1, from, "/"); split($2, to, "/") }
             rank[from[1]] > rank[to[1]] { print $1 " includes " $2; bad = 1 }
             END { exit bad }' <(folders $half) edges
    done
}

@test "no modules include each other, directly or in a circle" {
    for half in shim reporter; do
        includes $half >edges
        tsort edges >order
        has "$(<order)" base/
    done
}

@test "the reporter can include the shim's shared folder, and no other" {
    local flags
    # shellcheck disable=SC2016 # make expands these
    flags=$(make -s -C "$ROOT" --eval 'flags: ; @echo $(COMMON) $(REPORTER_FLAGS)' flags | grep -oP '(?<= )-(I|idirafter |isystem )\S+' | xargs)
    includes_header() {
        # shellcheck disable=SC2086 # the flags are several words
        (cd "$ROOT" && gcc $flags -E -x c - <<<"#include \"$1\"" &>/dev/null)
    }
    includes_header spelling.h
    run -1 includes_header count/sizes.h
}
