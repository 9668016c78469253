/* changing stacks|list N SIDE: one side of a comparison in which N things differ. Base is side 0. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 48 };

struct node {
    struct node *next;
    uint64_t payload[3];
};

static struct node *volatile root;

/* Each of the last digits of `path`, in base 4, picks one of four call sites. */
__attribute__((noinline)) static void descend(unsigned long path, int depth, size_t size)
{
    if (depth == 0) {
        void *volatile own = malloc(size);
        free(own);
        return;
    }
#define TURN(digit)                          \
    if ((path & 3) == (digit)) {             \
        descend(path >> 2, depth - 1, size); \
        __asm__ volatile("# " #digit);       \
    }
    TURN(0) TURN(1) TURN(2) TURN(3)
}

/* Links the blocks in a random order of their addresses. */
static void make_list(size_t count)
{
    struct node **nodes = malloc(count * sizeof(struct node *));
    uint64_t random = 88172645463325252U;
    for (size_t i = 0; nodes && i < count; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        const size_t other = (random >> 32) % (i + 1);
        nodes[i] = other == i ? NULL : nodes[other];
        if (!(nodes[other] = malloc(sizeof(struct node))))
            abort();
    }
    for (size_t i = 0; nodes && i < count; i++) {
        *nodes[i] = (struct node){root, {i, i, i}};
        root = nodes[i];
    }
    free(nodes);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const size_t count = strtoul(argv[2], NULL, 10), side = strtoul(argv[3], NULL, 10);
    if (strcmp(argv[1], "list") == 0) {
        make_list(count);
        if (side)
            root = NULL;
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        descend(2 * i + side, DEPTH, 24 + side);
    return 0;
}
