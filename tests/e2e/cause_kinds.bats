#!/usr/bin/env bats
# bats file_tags=reporter
# The kind of each cause, and which waste counts as new.
load helpers
load causes

# The lines of the text report that give a kind, up to their colons.
kinds() {
    compared | grep -oP '^ +\K(leak|unused|duplicate|movable|repeated|growth|scratch|oversized|larger|more)\b[^:]*(?=: )'
}

@test "a needless copy is a duplicate, with its original's place and its cure" {
    edit_of 's/return strlen(text);/char *copy = strdup(text); int length = strlen(copy); free(copy); return length;/' <<'END'
#include <stdlib.h>
#include <string.h>
int measure(const char *text) { return strlen(text); }
char *load(void) { return strcpy(malloc(12), "eleven long"); }
int main(void) { char *text = load(); for (int i = 0; i < 10; i++) measure(text); free(text); }
END
    has "$(compared)" "duplicate (10 allocs, 120 B): An unchanged copy of what load (app.c:4) allocated, which outlives it."
    has "$(compared)" " Borrow the original."
}

NODES='#include <stdlib.h>
#include <string.h>
struct node { long key; };
void *kept[99];
void make(int i) { kept[i] = memset(malloc(sizeof(struct node)), i + 1, sizeof(struct node)); }
void lose(void) { memset(malloc(sizeof(struct node)), 1, sizeof(struct node)); }
int main(void) { for (int i = 0; i < 20; i++) make(i); for (int i = 0; i < 9; i++) lose(); }'

@test "a new member is larger, even where some blocks were lost already" {
    edit_of 's/long key;/long key, id;/' <<<"$NODES"
    same "$(kinds)" larger
}

@test "more blocks that are needed are more, and more that are lost are a leak" {
    edit_of 's/i < 20/i < 30/' <<<"$NODES"
    same "$(kinds)" more
    mkdir leak
    cd leak
    edit_of 's/i < 9/i < 12/' <<<"$NODES"
    same "$(kinds)" "leak (3 allocs, 24 B)"
}

SCRATCH='#include <stdlib.h>
#include <string.h>
void format(int i) { free(memset(malloc(16), i + 1, 16)); }
void print(int i) { format(i); }
void row(int i) { print(i); }
int main(void) { for (int i = 0; i < 20; i++) row(i); }'

@test "old waste that a distant edit runs more often is not new" {
    edit_of 's/i < 20/i < 40/' <<<"$SCRATCH"
    same "$(kinds)" more
}

@test "waste is new where its caller is edited, and only by as much as it rose" {
    edit_of 's/{ format(i); }/{ format(i); if (i < 9) format(i + 50); }/' <<<"$SCRATCH"
    same "$(kinds)" "scratch (9 allocs, 144 B)"
}

@test "a helper's block is scratch if the edited caller frees it, and not if that keeps it" {
    edit_of 's|/\* use \*/|free(text(i));|; s|/\* keep \*/|kept[i] = text(i + 20);|' <<'END'
#include <stdlib.h>
#include <string.h>
char *kept[9];
char *text(int i) { return memset(malloc(16), i + 1, 16); }
void use(int i) { /* use */ }
void keep(int i) { /* keep */ }
int main(void) { for (int i = 0; i < 9; i++) { use(i); keep(i); } for (int i = 0; i < 9; i++) free(kept[i]); }
END
    same "$(json '[.causes[] | [.function, .kind]] | sort')" '[["keep","more"],["use","scratch"]]'
}

@test "where only the input changed, old code has no new waste" {
    echo 'int main(void) { for (int i = 0; getchar() == 120; i++) free(memset(malloc(16), i + 1, 16)); }' >app.c
    gcc -g -w -fno-builtin -include stdio.h -include stdlib.h -include string.h app.c -o app
    echo >input
    git init -q .
    git add input app.c
    git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm base
    for side in base head; do
        allocdiff run --stacks=waste -o $side.dump -- ./app <input
        echo xxxxxxxxxxxx >input
    done
    same "$(json '[.causes[] | [.kind, .allocsDelta]]')" '[["more",12]]'
}

@test "a window that only head has is a cause under the waste gate, for waste on a changed line alone" {
    edit_of 's|/\* new \*/|void fresh(int i) { free(memset(malloc(24), i + 1, 24)); }|
        s|/\* call \*/|countalloc_begin("added"); for (int i = 0; i < 9; i++) { fresh(i); old(i); } countalloc_end("added", 1);|' <<'END'
#include <countalloc.h>
#include <stdlib.h>
#include <string.h>
void old(int i) { free(memset(malloc(16), i + 1, 16)); }
/* new */
int main(void)
{
    countalloc_begin("first"); old(1); countalloc_end("first", 1);
    /* call */
}
END
    same "$(json '[.causes[] | [.function, .allocsDelta, .windows]]' --gate waste)" '[["fresh",9,["added"]]]'
    same "$(json .causes)" '[]'
}

@test "an early return that skips a free is a leak, though only a new window reaches it" {
    edit_of 's|/\* check \*/|if (size > 9) return;|
        s|/\* call \*/|countalloc_begin("added"); work(20); work(20); countalloc_end("added", 1);|' <<'END'
#include <countalloc.h>
#include <stdlib.h>
void work(int size)
{
    char *block = malloc(size);
    /* check */
    free(block);
}
int main(void)
{
    countalloc_begin("first"); work(1); countalloc_end("first", 1);
    /* call */
}
END
    same "$(json '[.regressed, [.causes[] | [.kind, .windows]]]' --gate waste)" '[true,[["leak",["added"]]]]'
}
