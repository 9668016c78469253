/* The test functions whose dumps lie beside it. Head is built with a larger BLOCKS. */
#include <stdlib.h>

#ifndef BLOCKS
#define BLOCKS 2
#endif

void test_several(void);

void test_several(void)
{
    for (int i = 0; i < BLOCKS; i++) {
        void *volatile block = malloc(100);
        free(block);
    }
}

int main(void)
{
    test_several();
    return 0;
}
