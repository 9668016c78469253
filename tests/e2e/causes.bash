# Shared by the tests of causes.

# two_commits BASE HEAD COMPILER...: commits BASE as `app.c` or the like, leaves HEAD in the work tree, and records
# them as base.dump and head.dump.
two_commits() {
    local file=app.${1##*.}
    git init -q .
    cp "$1" "$file"
    git add "$file"
    git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm base
    for side in base head; do
        "${@:3}" -g -I"$ROOT/shim" "$file" -o app
        allocdiff run --stacks=waste -o $side.dump -- ./app
        cp "$2" "$file"
    done
}

# edit_of SED-SCRIPT: the C program on stdin, and an edit to it.
edit_of() {
    cat >base.c
    sed "$1" base.c >head.c
    two_commits base.c head.c gcc -O0 -fno-builtin -w
}

# compared ARGUMENTS...
compared() {
    allocdiff base.dump head.dump --changed HEAD --advisory "$@" 2>/dev/null
}

# json FILTER ARGUMENTS...
json() {
    compared --format json "${@:2}" | jq -c "$1"
}

# Each cause as [function, line, edited line].
causes() {
    json '[.causes[] | [.function, .line, .edit.line]]'
}

# The first cause as [function, text of its edited line].
first_cause() {
    json '.causes[0] | [.function, (.edit // .declaration).source]'
}
