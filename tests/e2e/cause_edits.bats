#!/usr/bin/env bats
# bats file_tags=reporter
# Which of a diff's edits is chosen, where the nearest one is not responsible.
# shellcheck disable=SC2016 # sed scripts use $
load helpers
load causes

# A list that grows by doubling.
LIST='#include <stdlib.h>
struct list { int *items, count, capacity, pushes; };
void list_reserve(struct list *l, int n) { l->items = realloc(l->items, (l->capacity = n) * sizeof(int)); }
void push(struct list *l, int item)
{
    if (l->count == l->capacity)
        l->items = realloc(l->items, (l->capacity = 2 * l->capacity + 1) * sizeof(int));
    l->items[l->count++] = item;
}'

@test "a removed free is found off the stack, however far its caller is from the allocation" {
    edit_of '/^    release(block);/d' <<END
#include <stdlib.h>
void release(char *block) { free(block); }
char *f0(void) { return malloc(8); }
$(for i in $(seq 12); do echo "char *f$i(void) { return f$((i - 1))(); }"; done)
void cancel(char *block)
{
    release(block);
}
void finish(char *block)
{
    release(block);
}
int main(void) { for (int i = 0; i < 9; i++) finish(f12()); }
END
    same "$(first_cause)" '["finish","release(block);"]'
}

@test "an edit that makes more items is also blamed for the container that grows later" {
    edit_of 's/i += 4/i++/; s/return 1;/return 2;/' <<END
$LIST
char *names[100];
int total;
int unrelated(void) { return 1; }
void scan(void)
{
    for (int i = 0; i < 100; i += 4)
        names[total++] = malloc(1);
}
void load(void) { scan(); }
void store(void) { static struct list l; for (int i = 0; i < total; i++) push(&l, i); }
int main(void) { load(); store(); }
END
    same "$(json '[.causes[] | [.function, .allocsDelta]]')" '[["scan",77]]'
}

@test "the edited loop is blamed, and not the function that a macro defines for it" {
    edit_of 's/name##_fill/name##_add/; s/capacity += n/capacity += 1/; s/list_fill(50);/for (int i = 0; i < 50; i++) list_add(1);/' <<'END'
#include <stdlib.h>
#define DEFINE(name) static int *items, capacity; \
    void name##_fill(int n) { items = realloc(items, (capacity += n) * sizeof(int)); }
DEFINE(list)
void bind(void)
{
    list_fill(50);
}
int main(void) { bind(); }
END
    same "$(first_cause)" '["bind","for (int i = 0; i < 50; i++) list_add(1);"]'
}

@test "a reserve that was lost outranks a bystander in the function that grows" {
    edit_of '/^    list_reserve/d; s/^    if (l->count ==/    l->pushes++;\n&/' <<END
$LIST
void prepare(struct list *list)
{
    list_reserve(list, 100);
}
void fill(struct list *list) { for (int i = 0; i < 100; i++) push(list, i); }
int main(void) { struct list list = {0}; prepare(&list); fill(&list); free(list.items); }
END
    same "$(json '[.causes[] | [.function, .edit.source, .allocsDelta]]')" '[["prepare","list_reserve(list, 100);",6]]'
}

@test "a line that was changed is shown as head has it, and not as removed" {
    edit_of 's/= reserved(/= nothing(/' <<END
$LIST
int *reserved(struct list *l, int n) { return malloc((l->capacity = n) * sizeof(int)); }
int *nothing(struct list *l, int n) { return NULL; }
void prepare(struct list *list) { list->items = reserved(list, 100); }
void fill(struct list *list) { for (int i = 0; i < 100; i++) push(list, i); }
int main(void) { struct list list = {0}; prepare(&list); fill(&list); free(list.items); }
END
    same "$(json '.causes[0] | [.function, .edit.line, .edit.side]')" '["prepare",12,"current"]'
}

@test "a destructor that was removed is blamed for the leak" {
    printf '%s\n' 'struct Text {' '    char *data;' '    Text() : data(new char[9]) {}' '    ~Text() { delete[] data; }' '};' \
        'int main() { Text text; }' >base.cpp
    sed 4d base.cpp >head.cpp
    two_commits base.cpp head.cpp g++ -O0
    same "$(first_cause)" '["Text::~Text","~Text() { delete[] data; }"]'
}

@test "a guard that was removed is shown, and not the body that lost its indentation" {
    edit_of '5d; 6d; 8d; 10d; s/^ *free/    free/' <<'END'
#include <stdlib.h>
int count;
void add(int size)
{
    if (count >= 8) {
        if (size == 3) {
            free(malloc(size));
        }
        free(malloc(size + 1));
    }
    count++;
}
int main(void) { add(1); add(2); }
END
    same "$(first_cause)" '["add","if (count >= 8) {"]'
}

@test "an allocation that moved into a function is not its cause, and a new one beside it is" {
    edit_of '/^void name/d; s/ name();//; s|/\* here \*/|free(strdup("moved"));\n    if (i % 4 == 0) free(malloc(12));|' <<'END'
#include <stdlib.h>
#include <string.h>
void name(void) { free(strdup("moved")); }
void start(int i)
{
    /* here */
}
int main(void) { for (int i = 0; i < 20; i++) { start(i); name(); } }
END
    same "$(json '[.causes[] | [.function, .line, .allocsDelta, .bytesDelta]]')" '[["start",6,5,60]]'
}

@test "a rise is reduced by the allocations that moved to it, and not by an unrelated fall" {
    edit_of 's/i < 1000/i < 10/; s/i < 0/i < 1000/; s/i < 3/i < 1/' <<'END'
#include <stdlib.h>
void early(void) { for (int i = 0; i < 1000; i++) free(malloc(32)); }
void late(void) { for (int i = 0; i < 0; i++) free(malloc(16)); }
void other(void) { for (int i = 0; i < 3; i++) free(malloc(5)); }
int main(void) { early(); late(); other(); }
END
    same "$(json '[.causes[] | [.function, .allocsDelta, .bytesDelta]]')" '[["late",10,-15680]]'
    has "$(compared | tr -s ' ')" "-2 allocs -10 B (the rest)"
}

@test "a function that is inlined on one side only does not inflate the cause" {
    cat >app.c <<'END'
#include <stdlib.h>
void *volatile seen;
static INLINE void make(int i) { free(seen = malloc(i)); }
int main(void) { for (int i = 1; i <= COUNT; i++) make(i); }
END
    gcc -O1 -DCOUNT=10 '-DINLINE=__attribute__((noinline))' app.c -o app
    allocdiff run --stacks -o base.dump -- ./app
    gcc -O1 -DCOUNT=15 -DINLINE=inline app.c -o app
    allocdiff run --stacks -o head.dump -- ./app
    same "$(allocdiff base.dump head.dump --format json | jq -c '[.causes[] | [.function, .allocsDelta]]')" '[["main",5]]'
}

# edit_files SED-SCRIPT FILE...: commits the folder, edits those files, and records app.c, with $OTHER, before and after.
edit_files() {
    git init -q .
    git add .
    git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm base
    for side in base head; do
        gcc -g -O0 -fno-builtin -w app.c ${OTHER:+"$OTHER"} -o app
        allocdiff run --stacks -o $side.dump -- ./app
        [[ $side == head ]] || sed -i "$@"
    done
}

@test "a file that was not compiled is never cited" {
    echo 'int page(void) { return 8; }' | tee a_windows.c >posix.c
    echo 'void *malloc(unsigned long); int page(void); int main(void) { return !malloc(page()); }' >app.c
    OTHER=posix.c edit_files 's/8/9/' a_windows.c posix.c
    same "$(json '[.causes[].edit.file]')" '["posix.c"]'
}

@test "an edit inside a vendored folder is blamed there" {
    mkdir vendor
    echo 'char *text(void) { return malloc(8); }' >vendor/text.h
    printf '#include <stdlib.h>\n#include "vendor/text.h"\nint main(void) { free(text()); }\n' >app.c
    edit_files 's/8/9/' vendor/text.h
    same "$(json '[.causes[], .benchmarks[0].sites[] | [.function, .file]]')" '[["text","vendor/text.h"],["text","vendor/text.h"]]'
}
